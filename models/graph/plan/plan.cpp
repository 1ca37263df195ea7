#include "models/graph/plan/plan.hpp"

#include <algorithm>

#include "models/graph/differentiate.hpp"
#include "models/graph/operations.hpp"
#include "models/graph/plan/compress.hpp"
#include "models/graph/plan/grouping.hpp"

namespace warpfrog::plan {
namespace {

// The operands that an adjoint can pass to.
std::span<const Real> differentiable_operands(const Dag::Node& node) {
  if (node.primitive == &term) return node.operands.first(1);
  return operations::is_differentiable(*node.primitive) ? node.operands : node.operands.first(0);
}

void trace_adjoints(Plan& plan, int continuous) {
  const Dag& dag = plan.dag;
  std::vector<bool> active(dag.size());
  for (NodeId id = 0; id < dag.size(); ++id) {
    const auto operands = differentiable_operands(dag[id]);
    active[id] = id < continuous || std::any_of(operands.begin(), operands.end(),
                                                [&](Real x) { return !x.is_known() && active[x.id()]; });
  }
  plan.needs_adjoint.resize(dag.size());
  plan.always_counts.resize(dag.size());
  for (NodeId id = dag.size() - 1; id >= 0; --id) {
    const Primitive* primitive = dag[id].primitive;
    if (primitive == &term) plan.needs_adjoint[id] = plan.always_counts[id] = active[id];
    if (!plan.needs_adjoint[id]) continue;
    const bool passes = plan.always_counts[id] && (primitive == &term || always_passes_adjoint(*primitive));
    for (const Real x : differentiable_operands(dag[id])) {
      if (x.is_known() || !active[x.id()]) continue;
      plan.needs_adjoint[x.id()] = true;
      if (passes) plan.always_counts[x.id()] = true;
    }
  }
}

}  // namespace

Plan::Plan(const Graph& graph, int continuous) : dag(graph), loops(group_into_loops(dag)) {
  for (Loop& loop : loops) {
    if (loop.kind == Loop::Kind::term) compress_rows(loop);
  }
  stages = schedule(dag, loops);
  trace_adjoints(*this, continuous);
}

}  // namespace warpfrog::plan
