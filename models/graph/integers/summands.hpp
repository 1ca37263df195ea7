// Takes a log density apart, so that each piece reaches as few integer parameters as possible.
#pragma once

#include <optional>
#include <vector>

#include "models/graph/graph.hpp"

namespace warpfrog {

// Numbers whose sum differs from the log density by something that no input from `first_integer` on can
// change. A requirement gives a summand of 0 or -infinity. `graph` is current, has no array nodes, and gains
// nodes.
std::vector<Real> split_into_summands(Graph& graph, int first_integer);

// `if (c) total += a; else total += b;` is the earlier total, plus a choice between a and b.
struct LastStep {
  Real earlier, step;
};

// `choice` is a select node of `graph`, which is current and gains nodes.
std::optional<LastStep> split_last_step(const Graph& graph, Real choice);

// Conditions that all hold exactly where the requirements of the current graph do. None is a conjunction.
std::vector<Real> split_requirements(const Graph& graph);

}  // namespace warpfrog
