// Several launches of one kernel as one grid. Source that defines WF_JOINT gets all its kernels in this form.
#pragma once

#include "kernels/portable.hpp"

namespace warpfrog::gpu {

// Launch k has the blocks from `first_blocks[k]` on, and the arguments `arguments[k]`.
struct JointLaunch {
  const void* arguments;
  const int* first_blocks;
  int launches;

  WF_INLINE int launch_of(int block) const {
    int low = 0;
    for (int high = launches; high - low > 1;) {
      const int middle = (low + high) / 2;
      (first_blocks[middle] <= block ? low : high) = middle;
    }
    return low;
  }
};

}  // namespace warpfrog::gpu

// As WF_ENTRY. Each block sees the arguments and the block number that it would have in a launch of its own.
#define WF_JOINT_ENTRY(name, threads, blocks, Arguments, function)                                       \
  WF_INLINE void name##_jointly(warpfrog::gpu::Thread thread, const warpfrog::gpu::JointLaunch& joint) { \
    const int launch = joint.launch_of(thread.block());                                                  \
    thread.count_blocks_from(joint.first_blocks[launch]);                                                \
    function(thread, static_cast<const Arguments*>(joint.arguments)[launch]);                            \
  }                                                                                                      \
  WF_ENTRY(name, threads, blocks, warpfrog::gpu::JointLaunch, name##_jointly)
