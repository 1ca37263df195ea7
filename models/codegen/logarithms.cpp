#include "models/codegen/logarithms.hpp"

#include <cmath>
#include <vector>

#include "models/graph/operations.hpp"

namespace warpfrog::codegen {
namespace {

namespace op = operations;

class Separator {
 public:
  Separator(const Graph& graph, Real term, std::span<const Real> kept) : graph_(graph), uses_(graph.size()) {
    count({&term, 1});
    count(kept);
    for (NodeId id = graph.size() - 1; id >= 0; --id) {
      if (uses_[id] > 0) count(graph.operands(id));
    }
  }

  // Moves the logarithms in `x` to `factors` and returns the rest. The term counts `x` `coefficient` times.
  Real rest(Real x, double coefficient) {
    if (x.is_known() || x.id() < graph_.inputs() || uses_[x.id()] > 1) return x;
    const Primitive* primitive = graph_.node(x.id()).primitive;
    const Real a = graph_.operands(x.id()).front(), b = graph_.operands(x.id()).back();
    if (primitive == &op::negate) return -rest(a, -coefficient);
    // A large coefficient would magnify the rounding of 1 + x.
    if (primitive == &op::multiply && a.is_known() && std::abs(coefficient * a.value()) <= 100)
      return a * rest(b, coefficient * a.value());
    if (primitive == &op::add || primitive == &op::subtract) {
      const Real first = rest(a, coefficient);
      return primitive == &op::add ? first + rest(b, coefficient) : first - rest(b, -coefficient);
    }
    // The derivatives of log1p_exp and log_sum_exp need the same exponential, which the compiler shares.
    if (primitive->code == "log") return take(coefficient, a, 0);
    if (primitive->code == "log1p") return take(coefficient, 1 + a, 0);
    if (primitive->code == "log1p_exp") return take(coefficient, 1 + exp(-abs(a)), select(a > 0, a, 0));
    if (primitive->code == "log_sum_exp")
      return take(coefficient, 1 + exp(select(a == b, 0, -abs(a - b))), select(a > b, a, b));
    return x;
  }

  std::vector<std::pair<double, Real>> factors;

 private:
  void count(std::span<const Real> values) {
    for (const Real x : values) {
      if (!x.is_known()) ++uses_[x.id()];
    }
  }

  Real take(double coefficient, Real factor, Real rest) {
    factors.emplace_back(coefficient, factor);
    return rest;
  }

  const Graph& graph_;
  std::vector<int> uses_;
};

}  // namespace

Logarithms separate_logarithms(Graph& graph, Real term, std::span<const Real> kept) {
  const Graph::Scope scope(graph);
  Separator separator(graph, term, kept);
  const Real rest = separator.rest(term, 1);
  return {rest, std::move(separator.factors)};
}

}  // namespace warpfrog::codegen
