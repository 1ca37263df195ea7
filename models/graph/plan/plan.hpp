// A graph as a sequence of loops over tables.
#pragma once

#include <vector>

#include "models/graph/plan/dag.hpp"
#include "models/graph/plan/loop.hpp"
#include "models/graph/plan/schedule.hpp"

namespace warpfrog::plan {

struct Plan {
  // It refers to `graph`, which must outlive it. Only the first `continuous` inputs have derivatives.
  Plan(const Graph& graph, int continuous);

  Dag dag;
  std::vector<Loop> loops;
  std::vector<Stage> stages;

  // By node: whether it has a derivative by some input and the log density has one by it, and whether its
  // adjoint arrives whichever way the branches go.
  std::vector<bool> needs_adjoint, always_counts;
};

}  // namespace warpfrog::plan
