// Whether a run fits in memory and on disk, and where its draws go.
#pragma once

#include <cstddef>
#include <optional>

#include "host/inference/chains/chain_set.hpp"
#include "host/inference/draws/outputs.hpp"
#include "host/inference/sample.hpp"

namespace warpfrog {

// Counts are of draws for each chain.
struct MemoryPlan {
  DrawStorage storage;
  double most_draws = 0;     // of a run that is free to go on
  double longest_piece = 0;  // that one call of the back end should make
};

// For a run of at least `goal` draws, which is resumed if it has `saved_draws`. Throws UserError if it cannot
// fit in memory, and std::runtime_error if the disk lacks the room. Both name options that would make it fit.
MemoryPlan plan_memory(const SampleOptions& options, const ChainSet& chain_set, const Outputs& outputs,
                       double goal, std::optional<std::size_t> saved_draws);

}  // namespace warpfrog
