// Requirements that do more than reject a point. Each is an ordinary requirement whose last node marks its
// kind, so copies of a graph keep the mark.
#pragma once

#include "models/graph/graph.hpp"

namespace warpfrog::checks {

// `fault(holds)` equals `holds`, and its failure is a bug in the program. `print(reached)` always holds.
extern const Primitive fault, print;

// `coded(holds, code)` equals `holds`. The plan uses it to attach a code of kernels/math/checks.hpp.
extern const Primitive coded;

inline bool is(const Graph& graph, Real x, const Primitive& mark) {
  return !x.is_known() && graph.node(x.id()).primitive == &mark;
}

// Stops the run if a chain reaches this statement, under the graph's condition, with `holds` false.
void stop_unless(Real holds);

// Makes the kernel report that a `print` was reached, wherever the graph's condition holds.
void mark_print();

}  // namespace warpfrog::checks
