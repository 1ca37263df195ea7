// When a series can be simulated forwards.
#pragma once

#include "models/stan/observed/attribution.hpp"

namespace warpfrog::stan {

// Throws UserError, naming the line, where a draw would still depend on the observed values of the series.
void require_forward_series(const Attribution& attribution);

}  // namespace warpfrog::stan
