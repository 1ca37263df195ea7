#include "models/stan/observed/tempered.hpp"

#include <algorithm>

#include "models/graph/arrays.hpp"
#include "models/graph/operations.hpp"
#include "models/graph/plan/dag.hpp"
#include "models/stan/observed/roles.hpp"

namespace warpfrog::stan {
namespace {

namespace op = operations;

// Marks the sums of rows, and the nodes that are linear in one.
std::vector<bool> find_sums_of_rows(const Graph& graph) {
  std::vector<bool> found(graph.size());
  const auto is_found = [&](Real x) { return !x.is_known() && found[x.id()]; };
  for (NodeId id = graph.inputs(); id < graph.size(); ++id) {
    const Graph::Node& node = graph.node(id);
    const std::span<const Real> x = graph.operands(id);
    const bool is_long = node.primitive == &op::sum && std::ssize(x) > plan::short_sum;
    found[id] = node.rows == Arrays::holds_total ||
                (node.rows == 0 &&
                 (is_long || (op::is_linear(*node.primitive, x) && std::ranges::any_of(x, is_found))));
  }
  return found;
}

Real weighted(Graph& graph, const Summand& part, Real power) {
  if (graph.rows(part.value) != Arrays::holds_total ||
      graph.node(part.value.id()).primitive != &op::array_total)
    return power * (part.weight * part.value);
  const Real row = graph.operands(part.value.id())[0];
  return part.weight * graph.arrays().total(power * row, graph.rows(row));
}

}  // namespace

// Each row is weighted by itself. The plan could not split a weighted sum into terms, nor merge its rows.
Graph tempered_density(const Model& model, int min_array_rows) {
  const Roles roles(model, model.integers() > 0 ? Graph::no_arrays : min_array_rows, Powers::count);
  Graph graph = roles.trace().graph();
  const Graph::Scope scope(graph);
  graph.truncate(0, graph.requirements().size());
  // A node is split only once, or sums that share their operands could give exponentially many terms.
  std::vector<bool> may_split = find_sums_of_rows(graph);
  const auto splits = [&](Real x) {
    const bool may = may_split[x.id()];
    may_split[x.id()] = false;
    return may;
  };
  for (const Roles::Term& term : roles.terms()) {
    const Real power = Graph::input(model.dimension() + static_cast<int>(term.role));
    graph.set_site(term.share.site);
    graph.set_condition(term.share.condition && power != 0);
    for (const Summand& part : summands(roles.trace(), {term.share.value, term.share.weight}, splits))
      graph.add_term(weighted(graph, part, power));
  }
  graph.set_condition(1);
  return graph;
}

}  // namespace warpfrog::stan
