// The logit bends a latent with two bounds across all its range. Where a normal density reads such a latent,
// the map works on a *straight* scale: the latent itself, bent only near its bounds.
#pragma once

#include <vector>

#include "models/graph/latents/change.hpp"

namespace warpfrog::latents {

// Puts these inputs on the straight scale. The density may read no input beyond `is_straight`.
Change straighten(const Graph& log_density, const std::vector<bool>& is_straight);

}  // namespace warpfrog::latents
