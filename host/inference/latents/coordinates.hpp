// The coordinates in which the chains of a hierarchical model move: the model's own, or those of a map that
// standardises its latents. Kept draws are always in the model's.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/backends/choose.hpp"
#include "host/inference/latents/mapping.hpp"
#include "models/graph/latents/choice.hpp"
#include "models/stan/model.hpp"

namespace warpfrog {

namespace latents {
class LatentMap;
}

// As a back end, it stands for that of the present coordinates.
class Coordinates final : public Backend {
 public:
  // `plain` runs the model as it is written.
  Coordinates(const Model& model, latents::Choice choice, std::unique_ptr<Backend> plain,
              Recompile recompile);
  ~Coordinates() override;

  const latents::Choice& choice() const { return choice_; }
  Backend& plain() const { return *plain_; }

  // Null if there is none. The first call looks for it, with this budget for `LatentMap::find`.
  const latents::LatentMap* map(double budget);

  // For the map that has been found.
  std::unique_ptr<Mapping> compile(std::span<const double> table) const;

  // Null stands for the model's own coordinates. The caller moves the chains.
  const Mapping* mapping() const { return mapping_.get(); }
  void use(std::unique_ptr<Mapping> mapping);

  // The parameters that the present mapping changes.
  std::vector<std::string> mapped_parameters() const;

  Densities evaluate(const double* points, std::size_t count) override {
    return present().evaluate(points, count);
  }
  double work() const override { return present().work(); }
  Device& memory() const override { return plain_->memory(); }
  Device& device() const override { return plain_->device(); }
  std::size_t room() const override { return plain_->room(); }
  void reserve(int chains, int max_depth) override { present().reserve(chains, max_depth); }
  void advance(const Launch& launch) override { present().advance(launch); }
  void evaluate_in_memory(const double* points, std::size_t count, double* log_densities) override {
    present().evaluate_in_memory(points, count, log_densities);
  }
  double host_bytes(int chains, int max_depth, int threads) const override {
    return present().host_bytes(chains, max_depth, threads);
  }

 private:
  Backend& present() const { return mapping_ ? mapping_->backend() : *plain_; }

  const Model& model_;
  latents::Choice choice_;
  std::unique_ptr<Backend> plain_;
  Recompile recompile_;
  std::optional<std::unique_ptr<latents::LatentMap>> map_;
  std::unique_ptr<Mapping> mapping_;
};

// Empty unless the model has latents, and is small enough to trace row by row.
std::optional<latents::Choice> find_latents(const Model& model, const Graph& log_density);

}  // namespace warpfrog
