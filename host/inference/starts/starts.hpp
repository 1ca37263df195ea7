#pragma once

#include "host/inference/chains/chain_set.hpp"
#include "host/inference/sample.hpp"

namespace warpfrog {

// Gives each superchain a start where the density and its gradient are finite. Throws UserError, with the
// cause, if there is none to be found. Each chain keeps its constants.
void find_starts(ChainSet& chain_set, const Model& model, const SampleOptions& options);

}  // namespace warpfrog
