#pragma once

#include "host/inference/chains/chain_set.hpp"

namespace warpfrog {

// Moves each superchain's start uphill for as long as the log density rises by far more than it varies within
// a posterior. A Markov chain would only halve that distance in each transition, and a start can be 1e30
// below.
void approach_posterior(ChainSet& chain_set);

}  // namespace warpfrog
