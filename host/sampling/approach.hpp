#pragma once

#include "host/sampling/ensemble.hpp"

namespace warpfrog {

// Moves each superchain's start uphill for as long as the log density rises by far more than it varies within
// a posterior. A Markov chain would only halve that distance in each transition, and a start can be 1e30
// below.
void approach_posterior(Ensemble& ensemble);

}  // namespace warpfrog
