// Symbolic differentiation in reverse mode.
#pragma once

#include <vector>

#include "models/graph/graph.hpp"

namespace warpfrog {

enum class InputRole {
  // The result is differentiated with respect to this input.
  active,
  constant,
  finite_constant,
};

// Adds nodes to `graph` that give `seed` times the derivative of `result` by each input: a literal 0 where
// there is none. With `seed_may_vanish`, a seed of 0 gives 0 even where the derivative is not finite.
std::vector<Real> differentiate(Graph& graph, Real result, const std::vector<InputRole>& roles, Real seed = 1,
                                bool seed_may_vanish = false);

// Whether an adjoint passes from a node to its operand whatever their values.
inline bool always_passes_adjoint(const Primitive& primitive) {
  return primitive.partial != nullptr && !primitive.discards;
}

}  // namespace warpfrog
