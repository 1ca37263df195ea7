// Runs a task as a kernel.
#pragma once

#include "kernels/cuda/teams.hpp"
#include "kernels/tasks/all.hpp"

namespace warpfrog::gpu {

template <class Task>
WF_INLINE void run_task(Thread thread, const TaskArguments<Task>& arguments) {
  const BlockTeam<warp_size> team{thread};
  for (i64 item = thread.block(); item < arguments.items; item += arguments.blocks)
    arguments.task(team, item);
}

#define WF_TASK_KERNEL(name, Task) WF_KERNEL(name, warp_size, TaskArguments<Task>, run_task)

}  // namespace warpfrog::gpu
