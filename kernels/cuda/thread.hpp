// Everything that a kernel uses of CUDA. A host compiler gets the emulated device's version instead. No other
// header differs between the two.
#pragma once

#include "kernels/portable.hpp"

namespace warpfrog::gpu {

constexpr int warp_size = 32;

// The doubles at the start of shared memory that a team's sums use: eight sums at once, by up to eight warps.
constexpr int team_scratch_size = 64;

}  // namespace warpfrog::gpu

#ifdef __CUDACC__

namespace warpfrog::gpu {

struct Site {};

// Every thread of the warp or block must make each call that takes a Site, from the same place.
struct Thread {
  __device__ int index() const { return static_cast<int>(threadIdx.x); }
#ifdef WF_JOINT
  int first_block = 0;
  __device__ int block() const { return static_cast<int>(blockIdx.x) - first_block; }
  __device__ void count_blocks_from(int first) { first_block = first; }
#else
  __device__ int block() const { return static_cast<int>(blockIdx.x); }
#endif

  __device__ double* shared_memory() const {
    extern __shared__ double memory[];
    return memory;
  }

  __device__ void sync_block(Site = Site()) const { __syncthreads(); }
  __device__ void sync_warp(Site = Site()) const { __syncwarp(); }
  __device__ bool any_in_warp(bool vote, Site = Site()) const { return __any_sync(~0U, vote); }

  // Adds the value of the thread whose index differs in the bits `lanes`. A plain `+` could be fused with the
  // product that made `value`, and the two threads would then round differently.
  __device__ double add_partner(double value, int lanes, Site = Site()) const {
    return __dadd_rn(value, __shfl_xor_sync(~0U, value, lanes));
  }
};

// Ends one side of a branch, so that the compiler cannot merge its last access with that of the other side.
WF_INLINE void keep_branch() { asm volatile(""); }

}  // namespace warpfrog::gpu

// Defines a kernel that calls `function(thread, arguments)` in blocks of at most `threads`. The compiler
// keeps to the registers that let a multiprocessor hold `blocks` of them, and spills if it must.
#define WF_ENTRY(name, threads, blocks, Arguments, function)                                      \
  extern "C" __global__ void __launch_bounds__(threads, blocks) name(const Arguments arguments) { \
    function(warpfrog::gpu::Thread(), arguments);                                                 \
  }

#else
#include "kernels/cuda/emulated_thread.hpp"
#endif

#ifdef WF_JOINT
#include "kernels/cuda/joint.hpp"
#define WF_BOUNDED_KERNEL WF_JOINT_ENTRY
#else
#define WF_BOUNDED_KERNEL WF_ENTRY
#endif

// Defines a kernel that may use every register. With no bound, the compiler would spill to fit more blocks.
#define WF_KERNEL(name, threads, Arguments, function) WF_BOUNDED_KERNEL(name, threads, 1, Arguments, function)
