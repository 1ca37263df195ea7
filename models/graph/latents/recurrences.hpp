// A series that is written in the non-centred form makes each state a sum of all earlier innovations, so its
// precision is dense. With the states as the variables, it is banded.
#pragma once

#include <optional>
#include <vector>

#include "models/graph/latents/change.hpp"

namespace warpfrog::latents {

// Each state of a long affine recurrence takes the place of its innovation. Empty if there is none.
std::optional<Change> centre_recurrences(const Graph& log_density, const std::vector<bool>& is_latent);

}  // namespace warpfrog::latents
