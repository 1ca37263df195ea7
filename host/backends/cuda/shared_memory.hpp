// Divides the shared memory of a chain kernel's block. BlockMemory in kernels/cuda/chains.hpp lays it out.
#pragma once

#include <algorithm>
#include <cstddef>

#include "kernels/cuda/thread.hpp"

namespace warpfrog {

inline int chains_per_block(int team_size) { return team_size == 1 ? gpu::warp_size : 1; }
inline int threads_per_block(int team_size) { return std::max(team_size, gpu::warp_size); }

// What one chain needs.
struct ChainFootprint {
  size_t state_bytes = 0;
  size_t model_slots = 0;
  int vectors = 0;
  int dimension = 0;
};

// The chains' states are always in shared memory, even beyond the budget. The model's slots join them if they
// all fit, and then as many of the sampler's vectors as there is room for.
struct SharedMemory {
  bool holds_model = false;
  int vectors = 0;
  size_t bytes = 0;

  SharedMemory(const ChainFootprint& chain, int team_size, size_t budget) {
    const size_t slot_bytes = chains_per_block(team_size) * sizeof(double);
    bytes = gpu::team_scratch_size * sizeof(double) + chains_per_block(team_size) * chain.state_bytes;
    holds_model = bytes + chain.model_slots * slot_bytes <= budget;
    if (holds_model) bytes += chain.model_slots * slot_bytes;
    if (bytes > budget || chain.dimension == 0) return;
    const size_t vector_bytes = chain.dimension * slot_bytes;
    vectors = static_cast<int>(std::min<size_t>(chain.vectors, (budget - bytes) / vector_bytes));
    bytes += vectors * vector_bytes;
  }
};

}  // namespace warpfrog
