#include "models/graph/latents/tangents.hpp"

#include <algorithm>
#include <map>

#include "models/graph/copier.hpp"
#include "models/graph/evaluate.hpp"
#include "models/graph/latents/dependence.hpp"
#include "models/graph/operations.hpp"

namespace warpfrog::latents {
namespace {

class Lineariser {
 public:
  Lineariser(const Graph& source, const std::vector<bool>& is_latent)
      : source_(source),
        dependence_(find_dependence(source, is_latent)),
        only_inputs_(find_only_inputs(source)),
        is_changed_(source.size()) {
    std::vector<bool> is_squared(source.size());
    for (NodeId id = source.inputs(); id < source.size(); ++id) {
      const std::span<const Real> x = source.operands(id);
      for (std::size_t i = 0; i < x.size(); ++i) {
        if (x[i].is_known()) continue;
        if (takes_lines(id, i)) is_squared[x[i].id()] = is_changed_[id] = true;
        if (is_changed_[x[i].id()]) is_changed_[id] = true;
      }
    }
    for (NodeId id = source.size() - 1; id >= source.inputs(); --id) {
      if (!is_squared[id] || dependence_[id] != Dependence::separable) continue;
      if (only_inputs_[id] != several) {
        line_of_.emplace(id, static_cast<int>(line_of_.size()));
        continue;
      }
      for (const Real x : source.operands(id)) {
        if (!x.is_known()) is_squared[x.id()] = true;
      }
    }
  }

  bool has_lines() const { return !line_of_.empty(); }

  Linearised build() const {
    Linearised result{Graph(source_.inputs() + 2 * static_cast<int>(line_of_.size())), {}, curves()};
    const Graph::Scope scope(result.graph);
    Copier copy(source_), with_lines(source_);
    copy_density(source_, copy);
    with_lines.stop_at([&](NodeId id) -> std::optional<Real> {
      if (dependence_[id] != Dependence::separable) return copy(Real::node(id));
      if (!line_of_.contains(id)) return {};
      const int first = source_.inputs() + 2 * line_of_.at(id);
      return Graph::input(first) + Graph::input(first + 1) * Graph::input(only_inputs_[id]);
    });
    Copier changed(source_, [&](NodeId id, std::span<const Real> copies) -> std::optional<Real> {
      std::vector<Real> x(copies.begin(), copies.end());
      for (std::size_t i = 0; i < x.size(); ++i) {
        if (takes_lines(id, i)) x[i] = with_lines(source_.operands(id)[i]);
      }
      if (std::ranges::equal(x, copies, identical)) return {};
      return warpfrog::apply(*source_.node(id).primitive, x);
    });
    changed.stop_at(
        [&](NodeId id) { return is_changed_[id] ? std::nullopt : std::optional(copy(Real::node(id))); });
    for (const Graph::Term& term : source_.terms())
      result.terms.push_back({changed(term.value), copy(term.condition), term.site});
    return result;
  }

 private:
  // Whether the node squares this operand, which is a multiple of a difference. A multiple of one function
  // needs no line, since a site can follow it.
  bool takes_lines(NodeId id, std::size_t operand) const {
    const Primitive& primitive = *source_.node(id).primitive;
    const std::span<const Real> x = source_.operands(id);
    Real base = x[operand];
    if (dependence_of(dependence_, base) != Dependence::separable || only_inputs_[base.id()] != several)
      return false;
    if (&primitive != &operations::square && !(multiplies(primitive) && identical(base, x[operand ^ 1])))
      return false;
    const auto is = [&](const Primitive& wanted) { return source_.node(base.id()).primitive == &wanted; };
    while (is(operations::multiply) || is(operations::divide)) {
      const std::span<const Real> factors = source_.operands(base.id());
      base = factors[dependence_of(dependence_, factors[0]) == Dependence::none ? 1 : 0];
    }
    return adds(*source_.node(base.id()).primitive) || is(operations::dot);
  }

  Graph curves() const {
    std::vector<NodeId> nodes(line_of_.size());
    for (const auto& [id, line] : line_of_) nodes[line] = id;
    Graph graph(source_.inputs());
    const Graph::Scope scope(graph);
    Copier copy(source_);
    for (const NodeId id : nodes) {
      graph.add_output(Graph::input(only_inputs_[id]));
      graph.add_output(copy(Real::node(id)));
    }
    return graph;
  }

  const Graph& source_;
  const std::vector<Dependence> dependence_;
  const std::vector<NodeId> only_inputs_;
  std::vector<bool> is_changed_;
  std::map<NodeId, int> line_of_;
};

}  // namespace

Linearised linearise(Graph log_density, const std::vector<bool>& is_latent) {
  if (const Lineariser lineariser(log_density, is_latent); lineariser.has_lines()) return lineariser.build();
  std::vector<Graph::Term> terms = log_density.terms();
  const int inputs = log_density.inputs();
  return {std::move(log_density), std::move(terms), Graph(inputs)};
}

std::vector<double> fit_lines(const Graph& curves, std::span<const double> points) {
  std::vector<std::vector<double>> rows;
  const std::size_t width = curves.inputs();
  for (std::size_t first = 0; first < points.size(); first += width)
    rows.push_back(evaluate(curves, points.subspan(first, width), false).outputs);
  std::vector<double> lines;
  for (std::size_t i = 0; i < curves.outputs().size(); i += 2) {
    double x = 0, y = 0, squares = 0, products = 0;
    for (const std::vector<double>& row : rows) {
      x += row[i] / static_cast<double>(rows.size());
      y += row[i + 1] / static_cast<double>(rows.size());
    }
    for (const std::vector<double>& row : rows) {
      squares += (row[i] - x) * (row[i] - x);
      products += (row[i] - x) * (row[i + 1] - y);
    }
    const double slope = squares > 0 ? products / squares : 0;
    lines.insert(lines.end(), {y - slope * x, slope});
  }
  return lines;
}

}  // namespace warpfrog::latents
