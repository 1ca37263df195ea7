// Draws from the prior, as starts for chains and for climbs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "models/stan/model.hpp"

namespace warpfrog {

// The prior is traced at the first draw, which most runs never ask for.
class PriorStarts {
 public:
  PriorStarts(const Model& model, std::uint32_t seed) : model_(model), seed_(seed) {}

  // An unconstrained point, which is NaN for each parameter that cannot be drawn.
  std::vector<double> draw(std::size_t index);

 private:
  const Model& model_;
  std::uint32_t seed_;
  bool is_traced_ = false;
  std::optional<Graph> graph_;
};

}  // namespace warpfrog
