// A sum of logarithms is the logarithm of a product, and multiplying costs a fifth as much.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "models/graph/graph.hpp"

namespace warpfrog::codegen {

// A term, split as rest + the sum of coefficient * log(factor).
struct Logarithms {
  Real rest;
  std::vector<std::pair<double, Real>> factors = {};
};

// Takes out of `term` the logarithms that it only adds, and that neither another node nor `kept` reads.
Logarithms separate_logarithms(Graph& graph, Real term, std::span<const Real> kept);

}  // namespace warpfrog::codegen
