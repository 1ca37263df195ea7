// Gathers cones of the same shape into loops, so that the size of the code depends on the program alone.
#pragma once

#include <vector>

#include "models/graph/plan/dag.hpp"
#include "models/graph/plan/loop.hpp"

namespace warpfrog::plan {

// A loop's rows are in the order of their nodes.
std::vector<Loop> group_into_loops(const Dag& dag);

}  // namespace warpfrog::plan
