// Bounds the values that a traced integer can take.
#include <algorithm>
#include <unordered_map>

#include "models/graph/operations.hpp"
#include "models/stan/run/interpreter.hpp"

namespace warpfrog::stan {
namespace {

namespace op = operations;

// An end is NaN after infinity minus infinity or times zero, and the interval is then unbounded.
Interval hull(std::initializer_list<double> ends) {
  if (std::ranges::any_of(ends, [](double end) { return std::isnan(end); })) return {};
  return {std::min(ends), std::max(ends)};
}

Interval combine(const Primitive& primitive, std::span<const Interval> x) {
  if (primitive.gives_mask || primitive.code == "inv_logit") return {0, 1};
  if (x.empty()) return {};
  const Interval a = x.front(), b = x.back();
  if (&primitive == &op::add || &primitive == &op::sum) {
    Interval total{0, 0};
    for (const Interval term : x) total = hull({total.low + term.low, total.high + term.high});
    return total;
  }
  if (&primitive == &op::subtract) return hull({a.low - b.high, a.high - b.low});
  if (&primitive == &op::negate) return {-a.high, -a.low};
  if (&primitive == &op::multiply)
    return hull({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  if (&primitive == &op::select) return hull({x[1].low, x[1].high, b.low, b.high});
  if (&primitive == &op::divide && b.low > 0)
    return hull({a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high});
  // These functions are non-decreasing in every operand.
  constexpr std::string_view rising[] = {"fmin", "fmax", "floor", "trunc", "round"};
  if (std::ranges::count(rising, primitive.code) == 0) return {};
  const double lows[] = {a.low, b.low}, highs[] = {a.high, b.high};
  return {primitive.evaluate(lows), primitive.evaluate(highs)};
}

Interval find_interval(const Graph& graph, Real root, std::unordered_map<NodeId, Interval>& found) {
  if (root.is_known()) return hull({root.value()});
  std::vector<Interval> operands;
  for (std::vector<NodeId> pending = {root.id()}; !pending.empty();) {
    const NodeId id = pending.back();
    const Primitive& primitive = *graph.node(id).primitive;
    const bool is_leaf = found.contains(id) || primitive.gives_mask || &primitive == &op::block_result;
    operands.clear();
    for (const Real x : is_leaf ? std::span<const Real>() : graph.operands(id)) {
      if (!x.is_known() && !found.contains(x.id())) {
        pending.push_back(x.id());
      } else {
        operands.push_back(x.is_known() ? hull({x.value()}) : found.at(x.id()));
      }
    }
    if (pending.back() != id) continue;
    pending.pop_back();
    found.try_emplace(id, combine(primitive, operands));
  }
  return found.at(root.id());
}

}  // namespace

Affine affine_form(Real x) {
  if (x.is_known()) return {0, 0, x.value()};
  const Primitive* primitive = Graph::current()->node(x.id()).primitive;
  const std::span<const Real> operands = Graph::current()->operands(x.id());
  const bool is_linear = primitive == &op::add || primitive == &op::subtract || primitive == &op::multiply;
  if (!is_linear || (!operands[0].is_known() && !operands[1].is_known())) return {x};
  const Affine a = affine_form(operands[0]), b = affine_form(operands[1]);
  const Real base = operands[0].is_known() ? b.base : a.base;
  if (primitive == &op::multiply) return {base, a.slope * b.offset + b.slope * a.offset, a.offset * b.offset};
  const double sign = primitive == &op::add ? 1 : -1;
  return {base, a.slope + sign * b.slope, a.offset + sign * b.offset};
}

Interval Interpreter::interval_of(Real integer) {
  std::unordered_map<NodeId, Interval> found;
  const Override frame(frame_, globals_.data());
  for (const Statement& item : setting_.tree[Section::parameters]) {
    // A function that is run on its own has no parameters at hand.
    if (!item.type || !(item.type->lower || item.type->upper) || section_ < Section::transformed_parameters)
      continue;
    const Constraint bounds = constraint(*item.type);
    const Value& parameter = globals_[item.slot].value;
    for (int i = 0; i < parameter.size(); ++i) {
      const auto bound = [&](const std::optional<Value>& x) {
        return x ? find_interval(*graph_, (*x)[i % x->size()], found) : Interval{};
      };
      const Interval declared{bound(bounds.lower).low, bound(bounds.upper).high};
      if (!parameter[i].is_known()) found[parameter[i].id()] = declared;
    }
  }
  const Interval interval = find_interval(*graph_, integer, found);
  return {std::ceil(interval.low), std::floor(interval.high)};
}

}  // namespace warpfrog::stan
