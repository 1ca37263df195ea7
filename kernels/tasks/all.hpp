// A task is small work on the chains' arrays that is the same for every model. It is plain data with a call
// operator, which a team runs for one item. Items are independent, so the CPU and a GPU run the same code.
#pragma once

#include "kernels/tasks/rows.hpp"
#include "kernels/tasks/window.hpp"

namespace warpfrog {

using CopyIntegersAsReals = CopyRows<int, double>;

// Calls X(the name of its kernel, its type) for each task.
#define WF_FOR_EACH_TASK(X)                           \
  X(task_copy_reals, CopyRows<double>)                \
  X(task_copy_integers, CopyRows<int>)                \
  X(task_copy_stats, CopyRows<DrawStats>)             \
  X(task_copy_integers_as_reals, CopyIntegersAsReals) \
  X(task_fill_output_inputs, FillOutputInputs)        \
  X(task_store_mapped_points, StoreMappedPoints)      \
  X(task_count_divergences, CountDivergences)         \
  X(task_measure_chain, MeasureChain)                 \
  X(task_place_probe, PlaceProbe)                     \
  X(task_add_probes, AddProbes)                       \
  X(task_sum_columns, SumColumns)                     \
  X(task_add_rows, AddRows)

template <class Task>
struct TaskArguments {
  Task task;
  i64 items;
  int blocks;  // blocks in the grid; each is one warp, and takes every `blocks`-th item
};

}  // namespace warpfrog
