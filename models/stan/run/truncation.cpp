#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "models/library/checks.hpp"
#include "models/library/scalar_math.hpp"
#include "models/stan/run/interpreter.hpp"

namespace warpfrog::stan {

void Interpreter::truncated(const Statement& statement) {
  const Truncation& truncation = *statement.truncation;
  const Expression& density = statement.expressions[0];
  const auto evaluate_bound = [&](const Expression& bound, double missing) -> std::optional<Real> {
    const Real limit = bound ? scalar(bound) : missing;
    return limit.is_known() && limit.value() == missing ? std::nullopt : std::optional(limit);
  };
  const Bounds bounds{evaluate_bound(truncation.lower, -HUGE_VAL),
                      evaluate_bound(truncation.upper, HUGE_VAL)};
  Scratch<Value> arguments(value_pool_);
  evaluate_operands(density, arguments);
  const auto add = [&](Real term) { add_term(term, &statement); };
  if (listener_ != nullptr && !iterating_)
    return add(listener_->truncated(*this, statement, arguments, bounds));
  add_truncated(statement, arguments, bounds, add);
}

void Interpreter::add_truncated(const Statement& statement, std::vector<Value>& arguments, Bounds bounds,
                                const std::function<void(Real)>& add) {
  const Truncation& truncation = *statement.truncation;
  const Expression& density = statement.expressions[0];
  std::optional<Real>& lower = bounds.lower;
  const std::optional<Real>& upper = bounds.upper;
  const Real log_density = invoke(density.callee, arguments, density).scalar();
  at(statement);
  add(log_density);
  for (const Real outcome : arguments[0].elements()) {
    require((lower ? outcome >= *lower : 1) && (upper ? outcome <= *upper : 1),
            [&] { return fmt::format("the outcome, {}, lies outside its truncation", to_string(outcome)); });
  }
  if (arguments[0].size() == 0 || (!lower && !upper)) return;
  // The mass that is kept includes the lower bound itself.
  if (lower && truncation.discrete) *lower -= 1;

  std::optional<int> length;
  for (const Value& parameter : std::span(arguments).subspan(1)) {
    if (truncation.elementwise && parameter.dims().size() == 1) length = parameter.size();
  }
  std::vector<Value> row = arguments;
  for (int i = 0; i < length.value_or(1); ++i) {
    for (std::size_t k = 1; length && k < row.size(); ++k) {
      if (arguments[k].dims().size() != 1) continue;
      require_same_size("one parameter", arguments[k].size(), "another", *length);
      row[k] = {arguments[k][i], arguments[k].kind() == Kind::integer ? Kind::integer : Kind::real};
    }
    const Real mass = log_mass(statement, row, lower, upper);
    at(statement);
    add(length || arguments[0].is_scalar() ? -mass : Real::data(-arguments[0].size()) * mass);
  }
}

// The log of the probability of (lower, upper]. `arguments[0]` is overwritten.
Real Interpreter::log_mass(const Statement& statement, std::vector<Value>& arguments,
                           std::optional<Real> lower, std::optional<Real> upper) {
  const Truncation& truncation = *statement.truncation;
  const auto tail = [&](Callee callee, Real bound) {
    arguments[0] = {bound, truncation.discrete ? Kind::integer : Kind::real};
    const Real result = invoke(callee, arguments, statement.expressions[0]).scalar();
    at(statement);
    return result;
  };
  if (!lower) return tail(truncation.log_cdf, *upper);
  if (!upper)
    return truncation.log_ccdf ? tail(truncation.log_ccdf, *lower)
                               : log1m_exp(tail(truncation.log_cdf, *lower));
  Real smaller = tail(truncation.log_cdf, *lower);
  Real larger = tail(truncation.log_cdf, *upper);
  if (truncation.log_ccdf) {
    // In the upper tail both distribution functions round to 1, so their complements are subtracted.
    const Real is_upper_tail = smaller > -std::numbers::ln2;
    smaller = select(is_upper_tail, tail(truncation.log_ccdf, *upper), smaller);
    larger = select(is_upper_tail, tail(truncation.log_ccdf, *lower), larger);
  }
  return log_diff_exp(larger, smaller);
}

}  // namespace warpfrog::stan
