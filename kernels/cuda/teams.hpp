// The teams and the memory views of the GPU.
#pragma once

#include "kernels/cuda/thread.hpp"
#include "kernels/team.hpp"

namespace warpfrog::gpu {

// A whole block, of one warp or several.
template <int Threads>
struct BlockTeam {
  static constexpr int warps = Threads / warp_size;
  static_assert(warps <= team_scratch_size);

  Thread thread;

  WF_INLINE int rank() const { return thread.index(); }
  WF_INLINE int size() const { return Threads; }

  WF_INLINE void sync(Site site = Site()) const {
    if constexpr (warps == 1) {
      thread.sync_warp(site);
    } else {
      thread.sync_block(site);
    }
  }

  // Partners in the butterfly add the same two numbers, so every thread ends with the same bits, and
  // branches on the total are uniform.
  template <class T>
  WF_INLINE T sum(T share, Site site = Site()) const {
    auto total = static_cast<double>(share);
    for (int lanes = warp_size / 2; lanes > 0; lanes /= 2) total = thread.add_partner(total, lanes, site);
    if constexpr (warps > 1) {
      double* partial = thread.shared_memory();
      if (rank() % warp_size == 0) partial[rank() / warp_size] = total;
      sync(site);
      total = partial[0];
      for (int warp = 1; warp < warps; ++warp) total += partial[warp];
    }
    // It frees the scratch. It also orders memory, which a shuffle does only on the emulated device.
    sync(site);
    return static_cast<T>(total);
  }
};

// One thread's array, interleaved with those of the rest of its warp so that their accesses coalesce.
struct Interleaved {
  double* first;

  WF_INLINE double& operator[](int i) const { return first[static_cast<i64>(i) * warp_size]; }
  WF_INLINE Interleaved operator+(i64 offset) const { return {first + offset * warp_size}; }
};

}  // namespace warpfrog::gpu
