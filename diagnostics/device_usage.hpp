// Reports how much memory and copying the summaries and LOO need on a GPU.
#pragma once

#include <cstddef>
#include <memory>

namespace warpfrog {

struct SummaryTraffic {
  std::size_t bytes = 0;  // copied in either direction
  std::size_t allocations = 0;
};

// Returns the totals of this process so far.
SummaryTraffic summary_traffic();

// While the returned handle lives, each call leaves its scratch memory on the GPU for the next one.
std::shared_ptr<void> keep_summary_scratch();

// How much scratch memory a summary needs, where each variable has `draws` draws in all chains together.
std::size_t summary_scratch_bytes(std::size_t variables, std::size_t draws);

}  // namespace warpfrog
