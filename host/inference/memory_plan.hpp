// Whether a run fits in memory and on disk, and where its draws go.
#pragma once

#include <cstddef>
#include <optional>

#include "host/inference/chains/chain_set.hpp"
#include "host/inference/draws/outputs.hpp"
#include "host/inference/sample.hpp"

namespace warpfrog {

// The counts are draws per chain.
struct MemoryPlan {
  DrawStorage storage;
  double most_draws = 0;     // the limit for a run whose length is open
  double longest_piece = 0;  // the most draws that one call of the back end should make
};

// Plans a run of at least `goal` draws. A resumed run passes `saved_draws`. Throws UserError if memory is too
// small, and std::runtime_error if the disk is. Both errors name options that would make the run fit.
MemoryPlan plan_memory(const SampleOptions& options, const ChainSet& chain_set, const Outputs& outputs,
                       double goal, std::optional<std::size_t> saved_draws);

}  // namespace warpfrog
