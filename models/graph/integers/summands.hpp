// Takes a log density apart, so that each piece reaches as few integer parameters as possible.
#pragma once

#include <vector>

#include "models/graph/graph.hpp"

namespace warpfrog {

// Numbers whose sum differs from the log density by something that no input from `first_integer` on can
// change. A requirement gives a summand of 0 or -infinity. `graph` is current, has no array nodes, and gains
// nodes.
std::vector<Real> split_into_summands(Graph& graph, int first_integer);

// Conditions that all hold exactly where the requirements of the current graph do. None is a conjunction.
std::vector<Real> split_requirements(const Graph& graph);

}  // namespace warpfrog
