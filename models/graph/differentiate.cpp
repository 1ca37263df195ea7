#include "models/graph/differentiate.hpp"

#include <algorithm>
#include <cmath>

#include "models/graph/block.hpp"
#include "models/graph/operations.hpp"

namespace warpfrog {
namespace {

std::vector<bool> find_active(const Graph& graph, NodeId last, const std::vector<InputRole>& roles) {
  std::vector<bool> active(last + 1);
  for (NodeId id = 0; id <= last; ++id) {
    const auto operands = graph.operands(id);
    active[id] = id < graph.inputs() ? roles[id] == InputRole::active
                                     : operations::is_differentiable(*graph.node(id).primitive) &&
                                           std::any_of(operands.begin(), operands.end(), [&](Real x) {
                                             return !x.is_known() && active[x.id()];
                                           });
  }
  return active;
}

bool is_finite(const Graph& graph, Real x, const std::vector<InputRole>& roles) {
  if (x.is_known()) return std::isfinite(x.value());
  if (x.id() < graph.inputs()) return roles[x.id()] == InputRole::finite_constant;
  return graph.node(x.id()).primitive->gives_mask;
}

void pass_through_block(Graph& graph, NodeId id, const std::vector<bool>& active,
                        std::vector<Real>& adjoints) {
  const Block& block = graph.block(id);
  std::vector<Real> seeds(block.results);
  std::copy_n(adjoints.begin() + id + 1, std::min<NodeId>(block.results, std::ssize(adjoints) - id - 1),
              seeds.begin());
  if (std::all_of(seeds.begin(), seeds.end(), [](Real seed) { return seed.is_literal(0); })) return;
  const std::vector<Real> x(graph.operands(id).begin(), graph.operands(id).end());
  const std::vector<Real> pulled = pull_back(block, x, seeds);
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (!x[i].is_known() && active[x[i].id()]) adjoints[x[i].id()] += pulled[i];
  }
}

}  // namespace

std::vector<Real> differentiate(Graph& graph, Real result, const std::vector<InputRole>& roles, Real seed,
                                bool seed_may_vanish) {
  if (result.is_known()) return std::vector<Real>(graph.inputs());
  const Graph::Scope scope(graph);
  const NodeId last = std::max(result.id(), graph.inputs() - 1);
  const std::vector<bool> active = find_active(graph, last, roles);
  std::vector<Real> adjoints(last + 1);
  // A node that counts only on one side of a branch may be NaN while the other is taken, and then its zero
  // adjoint must stay zero. One that counts on every side needs no such guard.
  std::vector<bool> always_counts(last + 1);
  if (active[result.id()]) adjoints[result.id()] = seed;
  always_counts[result.id()] = !seed_may_vanish;

  for (NodeId id = result.id(); id >= graph.inputs(); --id) {
    const Real adjoint = adjoints[id];
    const Primitive& primitive = *graph.node(id).primitive;
    if (&primitive == &operations::block) pass_through_block(graph, id, active, adjoints);
    if (adjoint.is_literal(0) || &primitive == &operations::block_result) continue;
    const std::vector<Real> x(graph.operands(id).begin(),
                              graph.operands(id).end());  // The graph grows below.
    for (int i = 0; i < std::ssize(x); ++i) {
      if (x[i].is_known() || !active[x[i].id()]) continue;
      const Real partial = primitive.partial(i, x.data(), Real::node(id));
      const bool guarded = !always_counts[id] && !is_finite(graph, partial, roles);
      if (primitive.discards) {
        adjoints[x[i].id()] += select(!guarded || adjoint, times_or_zero(partial, adjoint), 0);
      } else {
        adjoints[x[i].id()] += guarded ? times_or_zero(adjoint, partial) : adjoint * partial;
      }
      if (always_counts[id] && always_passes_adjoint(primitive)) always_counts[x[i].id()] = true;
    }
  }
  adjoints.resize(graph.inputs());
  return adjoints;
}

}  // namespace warpfrog
