// The teams of a GPU, and the layout that lets a warp's separate chains read memory together.
#pragma once

#include "kernels/cuda/batch.hpp"
#include "kernels/cuda/thread.hpp"
#include "kernels/team.hpp"

namespace warpfrog::gpu {

// One thread that runs a whole chain's sampler.
struct ThreadTeam : Solo {
  static constexpr bool takes_batches = true;

  template <int Loads, class Body>
  WF_INLINE void in_batches(int count, Body body) const {
    gpu::in_batches<1>(0, count, body);
  }

  template <class Shares>
  WF_INLINE void sum_each(Shares&) const {}
};

// A team that is a whole block, of one warp or several.
template <int Threads>
struct BlockTeam {
  static constexpr bool takes_batches = true;
  static constexpr int warps = Threads / warp_size;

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

  // A body that reads many vectors is not batched: it has enough loads in flight, and batches would spill.
  template <int Loads, class Body>
  WF_INLINE void in_batches(int count, Body body) const {
    if constexpr (Loads > batch_size) {
      for_each(*this, count, body);
    } else {
      gpu::in_batches<Threads>(rank(), count, body);
    }
  }

  template <class T>
  WF_INLINE T sum(T share, Site site = Site()) const {
    T shares[] = {share};
    sum_each(shares, site);
    return shares[0];
  }

  // Both partners of each butterfly step add the same two numbers. So every thread ends with the same bits,
  // and the team takes any branch on a total together.
  template <class T, int Count>
  WF_INLINE void sum_each(T (&shares)[Count], Site site = Site()) const {
    static_assert(warps * Count <= team_scratch_size);
    double totals[Count];
    WF_UNROLL
    for (int k = 0; k < Count; ++k) totals[k] = static_cast<double>(shares[k]);
    WF_UNROLL
    for (int lanes = warp_size / 2; lanes > 0; lanes /= 2) {
      WF_UNROLL
      for (double& total : totals) total = thread.add_partner(total, lanes, site);
    }
    if constexpr (warps > 1) add_warps(totals, site);
    // This barrier frees the scratch for the next sum. It also orders memory, which a real shuffle does not.
    sync(site);
    WF_UNROLL
    for (int k = 0; k < Count; ++k) shares[k] = static_cast<T>(totals[k]);
  }

  template <int Count>
  WF_INLINE void add_warps(double (&totals)[Count], Site site) const {
    double* partial = thread.shared_memory();
    WF_UNROLL
    for (int k = 0; k < Count; ++k) {
      if (rank() % warp_size == 0) partial[k * warps + rank() / warp_size] = totals[k];
    }
    sync(site);
    WF_UNROLL
    for (int k = 0; k < Count; ++k) {
      totals[k] = partial[k * warps];
      WF_UNROLL
      for (int warp = 1; warp < warps; ++warp) totals[k] += partial[k * warps + warp];
    }
  }
};

// One thread's array, interleaved with those of the rest of its warp. In global memory the warp's accesses to
// one index coalesce. In shared memory each thread keeps to its own banks, whatever its index.
struct Interleaved {
  double* first;

  WF_INLINE double& operator[](int i) const { return first[static_cast<i64>(i) * warp_size]; }
  WF_INLINE Interleaved operator+(i64 offset) const { return {first + offset * warp_size}; }
};

}  // namespace warpfrog::gpu
