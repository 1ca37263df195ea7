// Identities between terms hold at every point, so a few arbitrary points can test them.
#include <cmath>
#include <numbers>

#include "models/graph/evaluate.hpp"
#include "models/stan/observed/sharing.hpp"

namespace warpfrog::stan {

std::vector<std::vector<double>> probe_points(const LabelledTrace& trace) {
  // The last two centres expose a term whose sign holds only for small or for large parameters.
  constexpr double centres[] = {0.1, -0.2, 1.3, -1.3};
  std::vector<std::vector<double>> points;
  double step = 0;
  for (const double centre : centres) {
    std::vector<double>& point = points.emplace_back(trace.model().dimension());
    for (double& x : point) x = centre + std::fmod(++step * std::numbers::phi, 1) - 0.5;
    for (const ParameterPart& part : trace.parameters()) {
      for (int i = 0; part.value.kind() == Kind::integer && i < std::ssize(part.free); ++i) {
        const std::optional<Value>& bound =
            part.constraint.lower ? part.constraint.lower : part.constraint.upper;
        point[part.free[i].id()] = bound ? trace.reach((*bound)[i % bound->size()]).value : 0;
      }
    }
  }
  return points;
}

std::vector<std::vector<double>> probe(const LabelledTrace& trace, std::span<const std::vector<Share>> sums) {
  Graph graph(trace.model().dimension());
  const Graph::Scope scope(graph);
  Copier copy = trace.copier(false);
  for (const std::vector<Share>& shares : sums) graph.add_output(copy_total(copy, shares));
  std::vector<std::vector<double>> values;
  for (const std::vector<double>& point : probe_points(trace))
    values.push_back(evaluate(graph, point).outputs);
  return values;
}

}  // namespace warpfrog::stan
