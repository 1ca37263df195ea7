// Decides which nodes get a slot in memory. Every other node belongs to the cone of the one slot or term
// that uses it, and lives in a register. An array node belongs to every term that uses it.
#pragma once

#include <cstdint>
#include <vector>

#include "models/graph/plan/dag.hpp"

namespace warpfrog::plan {

// Past this many products, the coefficients and their adjoints no longer fit in registers.
constexpr int max_unrolled_sum = 32;

enum class Place : std::uint8_t {
  in_cone,
  // The node is the root of a cone, a block or one of its results, or an input.
  slot,
  // The node is a long sum. It has a slot, and so do all its operands.
  reduction,
};

// Returns the place of each node, such that no cone has much more than `max_cone` nodes.
std::vector<Place> place_nodes(const Dag& dag, int max_cone);

}  // namespace warpfrog::plan
