#include "models/graph/latents/intervals.hpp"

#include <cmath>

#include "models/graph/copier.hpp"
#include "models/graph/latents/products.hpp"

namespace warpfrog::latents {
namespace {

// The interval runs from 0 to this, and each bend is about 1 wide. A sharper bend would need shorter steps.
constexpr double width = 32;

}  // namespace

// The distance above the lower bound is log1p_exp(x) - log1p_exp(x - width), written so that it keeps its
// digits.
Logit logit_from_straight(Real straight) {
  const Real log_above = log(log1p(std::expm1(width) * inv_logit(straight - width)));
  const Real log_below = log(log1p(std::expm1(width) * inv_logit(-straight)));
  const Real log_slope = std::log1p(-std::exp(-width)) - log1p_exp(-straight) - log1p_exp(straight - width);
  return {log_above - log_below, std::log(width) + log_slope - log_above - log_below};
}

Real straight_from_logit(Real logit) {
  return log(expm1(width * inv_logit(logit))) - log(-expm1(-width * inv_logit(-logit)));
}

Graph straighten(const Graph& log_density, const std::vector<bool>& is_straight) {
  Graph graph(static_cast<int>(is_straight.size()));
  const Graph::Scope scope(graph);
  begin_step(MapStep::straightening);
  std::vector<Real> point;
  for (int i = 0; i < graph.inputs(); ++i) {
    const Logit logit = is_straight[i] ? logit_from_straight(Graph::input(i)) : Logit{Graph::input(i), 0};
    point.push_back(logit.value);
    if (is_straight[i]) graph.add_term(logit.log_jacobian);
  }
  Copier copy(log_density);
  copy.stop_at([&](NodeId id) { return id < graph.inputs() ? std::optional(point[id]) : std::nullopt; });
  copy_density(log_density, copy);
  return graph;
}

}  // namespace warpfrog::latents
