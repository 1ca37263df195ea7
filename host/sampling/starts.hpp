#pragma once

#include "host/sampling/ensemble.hpp"
#include "host/sampling/sample.hpp"

namespace warpfrog {

// Gives each superchain a start where the density and its gradient are finite. Throws UserError, with the
// cause, if there is none to be found.
void find_starts(Ensemble& ensemble, const Model& model, const SampleOptions& options);

}  // namespace warpfrog
