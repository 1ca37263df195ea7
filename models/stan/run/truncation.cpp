#include "models/library/truncation.hpp"

#include <cmath>

#include "models/stan/run/interpreter.hpp"

namespace warpfrog::stan {

void Interpreter::truncated(const Statement& statement) {
  const Truncation& truncation = *statement.truncation;
  const Expression& density = statement.expressions[0];
  const auto evaluate_bound = [&](const Expression& bound, double missing) {
    return truncation_bound(bound ? scalar(bound) : missing, missing);
  };
  const Bounds bounds{evaluate_bound(truncation.lower, -HUGE_VAL),
                      evaluate_bound(truncation.upper, HUGE_VAL)};
  Scratch<Value> arguments(value_pool_);
  evaluate_operands(density, arguments);
  const auto add = [&](Real term) { add_term(term, &statement); };
  if (listener_ != nullptr && !iterating_)
    return listener_->truncated(*this, statement, arguments, bounds, add);
  add_truncated(statement, arguments, bounds, add);
}

void Interpreter::add_truncated(const Statement& statement, std::span<const Value> arguments, Bounds bounds,
                                const std::function<void(Real)>& add) {
  const Truncation& truncation = *statement.truncation;
  const Expression& density = statement.expressions[0];
  const auto function = [&](const Callee& callee) -> TruncatedFamily::Function {
    if (!callee) return {};
    return [&](std::span<const Value> x) {
      const Real result = invoke(callee, x, density).scalar();
      at(statement);
      return result;
    };
  };
  warpfrog::add_truncated({function(density.callee), function(truncation.log_cdf),
                           function(truncation.log_ccdf), truncation.discrete, truncation.elementwise},
                          arguments, bounds.lower, bounds.upper, add);
}

}  // namespace warpfrog::stan
