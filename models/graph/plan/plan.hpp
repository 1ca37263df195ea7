// A graph as a sequence of loops over tables.
#pragma once

#include <vector>

#include "models/graph/plan/dag.hpp"
#include "models/graph/plan/loop.hpp"
#include "models/graph/plan/schedule.hpp"

namespace warpfrog::plan {

struct Plan {
  // `graph` must outlive the plan. Only the first `continuous` inputs have derivatives.
  Plan(const Graph& graph, int continuous);

  Dag dag;
  std::vector<Loop> loops;
  std::vector<Stage> stages;

  // For each node: whether it lies on a differentiable path from an input to the log density, and whether it
  // receives its adjoint whichever way the branches go.
  std::vector<bool> needs_adjoint, always_counts;
};

}  // namespace warpfrog::plan
