// A model that is a C++ function, as the engine sees it.
#pragma once

#include "host/api/bridge.hpp"
#include "models/stan/definition.hpp"

namespace warpfrog::api {

class FunctionModel final : public engine::Model::Definition {
 public:
  explicit FunctionModel(std::function<void(Context&)> function);

  const Data& data() const { return data_; }

  // Throws UserError if what the function observes or stores has changed since its first call.
  void require_same_data() const;

  const Program* program() const override { return nullptr; }
  double run_log_density(std::span<const engine::Real> point, stan::DensityListener* listener) const override;
  void run_declared(const MakeParameter& make, bool with_density) const override;
  void run_outputs(std::span<const engine::Real> point, RandomSource random, const Emit& emit) const override;
  // There is nothing to check, because the function's first call has already traced the outputs.
  void dry_run_outputs(std::span<const engine::Real>, RandomSource) const override {}
  void read_parameters(const Data& values, std::span<double> point) const override;

 private:
  std::function<void(Context&)> function_;
  Data data_;
};

}  // namespace warpfrog::api
