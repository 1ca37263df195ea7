// Evaluates a graph node by node. It is the reference that compiled kernels are tested against.
#pragma once

#include <span>
#include <vector>

#include "models/graph/graph.hpp"

namespace warpfrog {

struct Evaluation {
  // The sum of the terms, or NaN if a requirement failed.
  double total = 0;
  std::vector<double> gradient;
  std::vector<double> outputs;
};

Evaluation evaluate(const Graph& graph, std::span<const double> inputs, bool with_gradient = true);

}  // namespace warpfrog
