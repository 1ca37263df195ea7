// Takes a log density apart, so that each piece reaches as few integer parameters as possible.
#pragma once

#include <optional>
#include <vector>

#include "models/graph/graph.hpp"
#include "models/graph/integers/inputs.hpp"

namespace warpfrog {

// Returns summands that add up to the log density, apart from terms that no integer changes. A requirement
// gives a summand of 0 or -infinity. `graph` must be current and have no array nodes, and it gains nodes.
std::vector<Real> split_into_summands(Graph& graph, IntegerInputs integers);

// `if (c) total += a; else total += b;` is the earlier total, plus a choice between a and b.
struct LastStep {
  Real earlier, step;
};

// `choice` is a select node of `graph`, which is current and gains nodes.
std::optional<LastStep> split_last_step(const Graph& graph, Real choice);

// Splits the current graph's requirements at each `&&`, and returns the distinct conditions.
std::vector<Real> split_requirements(const Graph& graph);

}  // namespace warpfrog
