#include "models/graph/latents/intervals.hpp"

#include <cmath>

#include "models/graph/copier.hpp"
#include "models/graph/latents/products.hpp"

namespace warpfrog::latents {
namespace {

// The interval runs from 0 to this, and each bend is about 1 wide. A sharper bend would need shorter steps.
constexpr double width = 32;

struct Logit {
  Real value;
  Real log_jacobian;
};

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

}  // namespace

Change straighten(const Graph& log_density, const std::vector<bool>& is_straight) {
  const auto inputs = static_cast<int>(is_straight.size());
  Change change{Graph(inputs), Graph(inputs), Graph(inputs)};
  for (Graph* const graph : {&change.log_density, &change.undo}) {
    const Graph::Scope scope(*graph);
    begin_step(MapStep::straightening);
    std::vector<Real> point, log_jacobians;
    for (int i = 0; i < inputs; ++i) {
      const Logit logit = is_straight[i] ? logit_from_straight(Graph::input(i)) : Logit{Graph::input(i), 0};
      point.push_back(logit.value);
      if (is_straight[i]) log_jacobians.push_back(logit.log_jacobian);
    }
    if (graph == &change.undo) {
      for (const Real x : point) graph->add_output(x);
      graph->add_output(sum(log_jacobians));
    } else {
      for (const Real term : log_jacobians) graph->add_term(term);
      Copier copy(log_density);
      copy.stop_at([&](NodeId id) { return id < inputs ? std::optional(point[id]) : std::nullopt; });
      copy_density(log_density, copy);
    }
  }
  const Graph::Scope scope(change.make);
  begin_step(MapStep::straightening);
  for (int i = 0; i < inputs; ++i)
    change.make.add_output(is_straight[i] ? straight_from_logit(Graph::input(i)) : Graph::input(i));
  return change;
}

}  // namespace warpfrog::latents
