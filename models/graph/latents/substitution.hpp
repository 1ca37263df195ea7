// Writes the map and its inverse as nodes of the current graph, from the factor of Q.
#pragma once

#include <span>
#include <vector>

#include "models/graph/latents/factorisation.hpp"

namespace warpfrog::latents {

// A term `-precision * (offset + coefficients . inputs)^2 / 2` that Q lacks, such as a soft sum to zero. It
// would make the factor dense.
struct SoftConstraint {
  Real precision, offset;
  std::vector<Real> coefficients;
};

// The first two are by input. An input that has no pivot stays as it is.
struct Solution {
  std::vector<Real> to_model;
  std::vector<Real> from_model;
  std::vector<Real> log_jacobians;
};

Solution substitute(std::span<const Pivot> pivots, std::span<const Conditional> conditionals,
                    std::span<const SoftConstraint> constraints);

}  // namespace warpfrog::latents
