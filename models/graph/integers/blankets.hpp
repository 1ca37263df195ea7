// Plans the update of the integer parameters: their Markov blankets, and which can move at once.
#pragma once

#include <span>
#include <vector>

#include "models/graph/graph.hpp"
#include "models/graph/support.hpp"

namespace warpfrog {

// A support up to this size is enumerated, for an exact draw. A larger one gets Metropolis proposals.
constexpr int max_enumerated = 128;

// The elements of one declared variable.
struct IntegerGroup {
  Support support;
  int first_input;
  // The most values that an element has, or 0 where that is more than `max_enumerated`.
  int candidates;
  // Output i is the sum of the terms that element i reaches, and is not finite where a requirement on it
  // fails.
  Graph blankets;
  // Elements of one colour share no term.
  std::vector<std::vector<int>> colours;
};

struct IntegerPlan {
  // The inputs end with `count` integers, and then `constants` numbers that each chain is given. The graph
  // assumes that the integers lie within their supports.
  Graph log_density;
  std::vector<IntegerGroup> groups = {};
  int count = 0;
  int constants = 0;
  // The number of integers that a sweep cannot sum out: they are too wide, or share a term with another.
  int unsummed = 0;

  int continuous() const { return log_density.inputs() - count - constants; }
};

// The integers among `supports` are the last inputs of `log_density` before its `constants`. If there are any
// integers, that graph must have no array nodes.
IntegerPlan plan_integers(Graph log_density, std::span<const Support> supports, int constants = 0);

}  // namespace warpfrog
