// Makes a recipe's back end on as many GPUs or ranks as it can use.
#pragma once

#include <memory>
#include <span>

#include "host/backends/choose.hpp"
#include "host/backends/ranks/roster.hpp"
#include "host/backends/recipe.hpp"

namespace warpfrog {

// `first` is the GPU `ordinals[0]`, already open.
Placement spread_over_gpus(BackendRecipe recipe, int chains, std::shared_ptr<Gpu> first,
                           std::span<const int> ordinals);

// `gpu` is rank 0's GPU, or null for a run on the CPU.
Placement spread_over_ranks(BackendRecipe recipe, int chains, std::shared_ptr<Gpu> gpu, const Roster& ranks);

}  // namespace warpfrog
