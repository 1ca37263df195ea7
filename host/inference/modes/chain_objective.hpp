// Presents a run's density and chains to the optimisers.
#pragma once

#include "host/inference/chains/chain_set.hpp"
#include "host/inference/modes/search.hpp"
#include "models/stan/model.hpp"

namespace warpfrog::modes {

// Its points have the integers last, and its evaluations count among the run's gradients.
Objective objective_of(ChainSet& chain_set);

// In multiply-adds, with the optimiser's own arithmetic.
double work_per_evaluation(const ChainSet& chain_set);

std::vector<Axis> axes_of(const Model& model);

// With the metric's scales, and the integers held.
Location location_of(ChainSet& chain_set, std::size_t chain);

}  // namespace warpfrog::modes
