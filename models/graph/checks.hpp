// The requirements that do more than reject a point. Each is an ordinary requirement whose last node marks
// it, so copies of a graph keep the mark.
#pragma once

#include "models/graph/graph.hpp"

namespace warpfrog::checks {

// `fault(holds)` is `holds`, where failing is a bug in the program. `print(reached)` always holds.
extern const Primitive fault, print;

// `coded(holds, code)` is `holds`. A plan gives each requirement one, with a code of kernels/math/checks.hpp.
extern const Primitive coded;

inline bool is(const Graph& graph, Real x, const Primitive& mark) {
  return !x.is_known() && graph.node(x.id()).primitive == &mark;
}

// Under the current graph's condition: a chain that comes to a point where `holds` is false stops the run.
void stop_unless(Real holds);

// Under the current graph's condition: the kernel tells that a `print` was reached.
void mark_print();

}  // namespace warpfrog::checks
