// The logit bends a latent with two bounds across all its range. Where a normal density reads such a latent,
// the map works on a *straight* scale: the latent itself, bent only near its bounds.
#pragma once

#include <vector>

#include "models/graph/graph.hpp"

namespace warpfrog::latents {

struct Logit {
  Real value;
  Real log_jacobian;
};

Logit logit_from_straight(Real straight);
Real straight_from_logit(Real logit);

// The same distribution, with these inputs on the straight scale. It reads no input beyond `is_straight`.
Graph straighten(const Graph& log_density, const std::vector<bool>& is_straight);

}  // namespace warpfrog::latents
