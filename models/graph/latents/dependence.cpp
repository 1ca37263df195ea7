#include "models/graph/latents/dependence.hpp"

#include <algorithm>
#include <cmath>

#include "models/graph/operations.hpp"

namespace warpfrog::latents {
namespace {

Dependence dependence_of_node(const Graph& graph, NodeId id, const std::vector<Dependence>& by_node) {
  const Primitive& primitive = *graph.node(id).primitive;
  const std::span<const Real> x = plain_operands(graph, id);
  const auto depends = [&](std::size_t i) { return dependence_of(by_node, x[i]) != Dependence::none; };
  Dependence highest = Dependence::none;
  for (const Real operand : x) highest = std::max(highest, dependence_of(by_node, operand));
  if (highest == Dependence::none) return highest;
  highest = std::min(highest, Dependence::curved);

  if (adds(primitive)) return highest;
  if (&primitive == &operations::divide) {
    if (!depends(1)) return highest;
    return depends(0) ? Dependence::mixed : Dependence::curved;
  }
  if (!multiplies(primitive)) return Dependence::curved;
  for (std::size_t i = 0; i < x.size(); i += 2) {
    if (depends(i) && depends(i + 1)) return Dependence::mixed;
  }
  return highest;
}

}  // namespace

std::vector<NodeId> find_only_inputs(const Graph& graph, const std::vector<bool>& among) {
  std::vector<NodeId> only(graph.size(), absent);
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (id < graph.inputs() && (among.empty() || among[id])) only[id] = id;
    for (const Real x : graph.operands(id)) {
      if (x.is_known() || only[x.id()] == absent) continue;
      only[id] = only[id] == absent || only[id] == only[x.id()] ? only[x.id()] : several;
    }
  }
  return only;
}

std::vector<bool> find_always_counting(const Graph& graph, std::span<const Graph::Term> terms) {
  std::vector<bool> counts(graph.size());
  const auto mark = [&](Real x) {
    if (!x.is_known()) counts[x.id()] = true;
  };
  for (const Graph::Term& term : terms) {
    if (term.condition.is_known()) mark(term.value);
  }
  for (NodeId id = graph.size() - 1; id >= graph.inputs(); --id) {
    if (!counts[id]) continue;
    const Primitive& primitive = *graph.node(id).primitive;
    mark(finite_side(graph, id));
    if (adds(primitive) || (operations::is_differentiable(primitive) && !primitive.discards))
      std::ranges::for_each(plain_operands(graph, id), mark);
  }
  return counts;
}

Real finite_side(const Graph& graph, NodeId id) {
  if (graph.node(id).primitive != &operations::select) return 0;
  const std::span<const Real> x = graph.operands(id);
  const auto is_impossible = [](Real side) { return side.is_known() && side.value() == -HUGE_VAL; };
  if (is_impossible(x[1])) return x[2];
  return is_impossible(x[2]) ? x[1] : 0;
}

std::vector<Dependence> find_dependence(const Graph& graph, const std::vector<bool>& is_latent) {
  std::vector<Dependence> by_node(graph.size());
  for (NodeId id = 0; id < graph.inputs(); ++id)
    by_node[id] = is_latent[id] ? Dependence::affine : Dependence::none;
  const std::vector<NodeId> only_inputs = find_only_inputs(graph);
  for (NodeId id = graph.inputs(); id < graph.size(); ++id) {
    by_node[id] = dependence_of_node(graph, id, by_node);
    if (only_inputs[id] != several) by_node[id] = std::min(by_node[id], Dependence::separable);
  }
  return by_node;
}

bool adds(const Primitive& primitive) {
  namespace op = operations;
  return &primitive == &op::add || &primitive == &op::subtract || &primitive == &op::negate ||
         &primitive == &op::sum || &primitive == &op::gather || &primitive == &op::array_total ||
         &primitive == &op::shortcut;
}

bool is_negated(const Primitive& primitive, std::size_t operand) {
  return &primitive == &operations::negate || (&primitive == &operations::subtract && operand == 1);
}

bool multiplies(const Primitive& primitive) {
  namespace op = operations;
  return &primitive == &op::multiply || &primitive == &op::dot || &primitive == &op::times_or_zero;
}

std::span<const Real> plain_operands(const Graph& graph, NodeId id) {
  const std::span<const Real> x = graph.operands(id);
  return graph.node(id).primitive == &operations::shortcut ? x.first(1) : x;
}

void mark_ancestors(const Graph& graph, std::vector<bool>& marks) {
  for (NodeId id = graph.size() - 1; id >= graph.inputs(); --id) {
    if (!marks[id]) continue;
    for (const Real x : plain_operands(graph, id)) {
      if (!x.is_known()) marks[x.id()] = true;
    }
  }
}

}  // namespace warpfrog::latents
