#include "models/graph/checks.hpp"

namespace warpfrog::checks {
namespace {

constexpr Primitive mark(std::string_view code, double (*evaluate)(const double*)) {
  return {.code = code,
          .form = Primitive::Form::expression,
          .cost = 0,
          .evaluate = evaluate,
          .gives_mask = true,
          .mask_operands = 1};
}

double first_holds(const double* x) { return x[0] != 0 ? 1 : 0; }

// Adds a marked requirement without the graph's condition, which `operand` must already include.
void add_marked(Graph& graph, const Primitive& primitive, Real operand) {
  const Real condition = graph.condition();
  // A node that reads only literals would be folded away.
  if (operand.is_known()) operand = Real::data(operand.value());
  graph.set_condition(1);
  graph.add_requirement(graph.add_node(primitive, {&operand, 1}));
  graph.set_condition(condition);
}

}  // namespace

constexpr Primitive fault = mark("{0}", first_holds), coded = fault;
constexpr Primitive print = mark("{0} || !{0}", [](const double*) { return 1.0; });

void stop_unless(Real holds) {
  Graph& graph = *Graph::current();
  holds = holds || !graph.condition();
  if (!holds.is_known() || holds.value() == 0) add_marked(graph, fault, holds);
}

void mark_print() { add_marked(*Graph::current(), print, Graph::current()->condition()); }

}  // namespace warpfrog::checks
