// Chains that take their directions from each other. They form independent groups of `ChainSet::walkers`
// consecutive chains, and one half of each group moves while the other stands still.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "host/inference/chains/chain_set.hpp"

namespace warpfrog {

// Returns the number of chains. Throws UserError if the number asked for is odd or cannot span the space.
int count_walkers(std::optional<int> chains, int dimension);

// Returns the size of a group, when `chains` are cut into as many groups as can each have ample walkers.
std::size_t walkers_per_group(std::size_t chains, int dimension);

// How many draws one half makes while the other stands still, once they no longer adapt.
int draws_per_turn(int thin);

// Walkers never leave the subspace that they span, so those that share a point must be moved apart. Each goes
// a short way, to where the density is not much lower.
void scatter_walkers(ChainSet& chain_set, std::span<const std::size_t> chains);

}  // namespace warpfrog
