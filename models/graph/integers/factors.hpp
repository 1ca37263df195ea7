#pragma once

#include <vector>

#include "models/graph/graph.hpp"
#include "models/graph/integers/inputs.hpp"

namespace warpfrog {

// A factor is the sum of the parts of a log density that one set of integer parameters reaches.
struct Factors {
  std::vector<Real> values;
  std::vector<std::size_t> integer_counts;
  // For each integer, counting from 0: the factors that it reaches.
  std::vector<std::vector<int>> of_integer;
};

// `graph` is current, has no array nodes, and gains nodes.
Factors find_factors(Graph& graph, IntegerInputs integers);

}  // namespace warpfrog
