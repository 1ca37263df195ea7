#include "models/graph/copier.hpp"

#include <vector>

#include "models/graph/block.hpp"
#include "models/graph/operations.hpp"

namespace warpfrog {

Real Copier::operator()(Real x) {
  if (x.is_known()) return x;
  struct Visit {
    NodeId id;
    std::size_t next_operand;
  };
  std::vector<Visit> path;
  if (!is_copied(x.id())) path.push_back({x.id(), 0});
  while (!path.empty()) {
    const NodeId id = path.back().id;
    const std::size_t next = path.back().next_operand++;
    const std::span<const Real> operands = source_.operands(id);
    if (next == operands.size()) {
      path.pop_back();
      const Real copy = copy_node(id);
      copies_.emplace(id, copy);
    } else if (!operands[next].is_known() && is_needed(id, next) && !is_copied(operands[next].id())) {
      path.push_back({operands[next].id(), 0});
    }
  }
  return copies_.at(x.id());
}

bool Copier::is_copied(NodeId id) {
  if (copies_.contains(id)) return true;
  const std::optional<Real> replacement = substitution_ ? substitution_(id) : std::nullopt;
  if (replacement) copies_.emplace(id, *replacement);
  return replacement.has_value();
}

bool Copier::is_needed(NodeId id, std::size_t operand) const {
  return !filter_ || filter_(*source_.node(id).primitive, operand);
}

Real Copier::copy_node(NodeId id) {
  const std::span<const Real> originals = source_.operands(id);
  std::vector<Real> x(originals.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (is_needed(id, i)) x[i] = originals[i].is_known() ? originals[i] : copies_.at(originals[i].id());
  }
  Graph& target = *Graph::current();
  const Primitive& primitive = *source_.node(id).primitive;
  target.set_site(source_.node(id).site);
  if (const std::optional<Real> replacement = rule_ ? rule_(id, x) : std::nullopt) return *replacement;
  if (&primitive == &operations::input) return Graph::input(id);
  if (&primitive == &operations::block) return Real::node(target.add_block(source_.block(id), x));
  if (&primitive == &operations::block_result) return Real::node(x[0].id() + id - originals[0].id());
  // A rule may have made some operands known.
  if (&primitive == &operations::select) return select(x[0], x[1], x[2]);
  if (&primitive == &operations::sum) return sum(x);
  return warpfrog::apply(primitive, x);
}

void copy_density(const Graph& source, Copier& copy) {
  Graph& target = *Graph::current();
  for (const Graph::Term& term : source.terms()) {
    const Real value = copy(term.value);
    target.set_condition(copy(term.condition));
    target.set_site(term.site);
    target.add_term(value);
  }
  target.set_condition(1);
  for (const Real holds : source.requirements()) target.add_requirement(copy(holds));
}

Graph select_outputs(const Graph& source, std::size_t first, std::size_t count) {
  Graph part(source.inputs());
  const Graph::Scope scope(part);
  Copier copy(source);
  for (const Real output : std::span(source.outputs()).subspan(first, count)) part.add_output(copy(output));
  return part;
}

}  // namespace warpfrog
