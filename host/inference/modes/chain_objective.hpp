// Presents a run's density and chains to the optimisers.
#pragma once

#include "host/inference/chains/chain_set.hpp"
#include "host/inference/modes/search.hpp"
#include "models/stan/model.hpp"

namespace warpfrog::modes {

// The objective's points have the integers last, and its evaluations count among the run's gradients.
Objective objective_of(ChainSet& chain_set);

// Counts multiply-adds, including the optimiser's own arithmetic.
double work_per_evaluation(const ChainSet& chain_set);

std::vector<Axis> axes_of(const Model& model);

// Returns a chain's point with the metric's scales. Integers get the scale 0, which holds them fixed.
Location location_of(ChainSet& chain_set, std::size_t chain);

}  // namespace warpfrog::modes
