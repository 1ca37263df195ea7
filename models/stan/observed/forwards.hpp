#pragma once

#include "models/stan/observed/attribution.hpp"

namespace warpfrog::stan {

// Throws UserError, naming the line, if a series simulated forwards would still read its observed values.
void require_forward_series(const Attribution& attribution);

}  // namespace warpfrog::stan
