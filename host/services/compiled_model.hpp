// A model with its data, and kernels that are compiled when they are first needed and then kept.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "host/formats/model_files.hpp"
#include "host/inference/density.hpp"
#include "host/services/request.hpp"

namespace warpfrog {

// Each step of `prepare` must have ended before the functions that need it are called. Those may then be
// called from several threads. Points are unconstrained, as [count][dimension].
class CompiledModel : public std::enable_shared_from_this<CompiledModel> {
 public:
  CompiledModel();

  // The request's options say what the model is. It is never run.
  Request request;

  // The steps are "density", which binds the data and must come first, "parts" and "outputs".
  void prepare(const std::string& step, const Notify& notify);

  const Model& model() const { return *model_; }
  // Parameters, then transformed parameters.
  const std::vector<Variable>& variables() const { return variables_; }

  // A hash of the program and its data.
  std::size_t fingerprint() const;

  // `gradients` may be null.
  void density(const double* points, std::size_t count, double* log_densities, double* gradients) const;

  // These two write number k of row r to `results[k * stride + r]`. The parts are the log prior, the log
  // likelihood and the log Jacobian.
  void parts(const double* points, std::size_t count, double* results, std::size_t stride) const;
  void constrain(const double* points, std::size_t count, double* results, std::size_t stride) const;

  // `values` is [count][the parameters' elements].
  void unconstrain(const double* values, std::size_t count, double* points) const;

 private:
  void bind(const Notify& notify);
  std::unique_ptr<OutputKernel> compile(const Graph& outputs);
  // Takes a lock on a GPU, whose kernels serve one caller at a time.
  std::unique_lock<std::mutex> turn_at_device() const;

  ModelFiles files_;
  std::vector<std::string> observed_;
  std::string device_name_ = "auto";
  std::uint32_t seed_ = 0;
  Data data_;
  std::optional<Model> model_;
  std::vector<Variable> variables_;
  std::optional<CompiledDensity> density_;
  std::shared_ptr<Device> output_device_;
  std::unique_ptr<OutputKernel> parts_;
  std::unique_ptr<OutputKernel> outputs_;  // null if the outputs cannot be traced
  std::mutex preparing_;
  mutable std::mutex device_;
};

}  // namespace warpfrog
