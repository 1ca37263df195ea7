// All that a kernel uses of CUDA. A host compiler gets the emulated device's version instead, and this is
// the only place where the two differ.
#pragma once

#include "kernels/portable.hpp"

namespace warpfrog::gpu {

constexpr int warp_size = 32;

// Doubles at the start of shared memory that a team's sums use.
constexpr int team_scratch_size = 8;

}  // namespace warpfrog::gpu

#ifdef __CUDACC__

namespace warpfrog::gpu {

struct Site {};

// Every thread of the warp or block must make each call that takes a Site, from the same place.
struct Thread {
  __device__ int index() const { return static_cast<int>(threadIdx.x); }
  __device__ int block() const { return static_cast<int>(blockIdx.x); }

  __device__ double* shared_memory() const {
    extern __shared__ double memory[];
    return memory;
  }

  __device__ void sync_block(Site = Site()) const { __syncthreads(); }
  __device__ void sync_warp(Site = Site()) const { __syncwarp(); }
  __device__ bool any_in_warp(bool vote, Site = Site()) const { return __any_sync(~0U, vote); }

  // With the thread whose index differs in the bits `lanes`. Both get the same bits: a plain `+` could be
  // fused with the product that made `value`, and each would then round differently.
  __device__ double add_partner(double value, int lanes, Site = Site()) const {
    return __dadd_rn(value, __shfl_xor_sync(~0U, value, lanes));
  }
};

}  // namespace warpfrog::gpu

// A kernel for blocks of at most `threads`, which calls `function(thread, arguments)`. Without the 1, the
// compiler spills registers to fit more blocks.
#define WF_KERNEL(name, threads, Arguments, function)                                        \
  extern "C" __global__ void __launch_bounds__(threads, 1) name(const Arguments arguments) { \
    function(warpfrog::gpu::Thread(), arguments);                                            \
  }

#else
#include "kernels/cuda/emulated_thread.hpp"
#endif
