// Differences of tail probabilities, as in a truncation or an interval that is written out by hand.
#include <algorithm>
#include <numbers>

#include "models/library/scalar_math.hpp"
#include "models/stan/run/interpreter.hpp"

namespace warpfrog::stan {
namespace {

constexpr std::size_t remembered_tail_calls = 16;

}  // namespace

// The result's `call` is null unless the expression is a tail call, or holds the value of a recent one.
Interpreter::TailCall Interpreter::tail_call(const Expression& expression) {
  if (!expression.complement) {
    const Real x = scalar(expression);
    const auto found =
        std::ranges::find_if(tail_calls_, [&](const TailCall& t) { return identical(t.value, x); });
    return found != tail_calls_.end() ? *found : TailCall{x};
  }
  TailCall tail{0, &expression};
  evaluate_operands(expression, tail.arguments);
  tail.value = invoke(expression.callee, tail.arguments, expression).scalar();
  // A call outside the main trace is not remembered, since it would outlive a solver's own graph.
  if (tail.value.is_known() || !is_tracing_) return tail;
  if (tail_calls_.size() == remembered_tail_calls) tail_calls_.pop_back();
  return tail_calls_.emplace_front(std::move(tail));
}

// Far in the other tail, both probabilities round to 1 and their difference is lost. It is the same as the
// difference of their complements, which keep their digits there.
Real Interpreter::tail_difference(const Expression& call) {
  const TailCall larger = tail_call(call.operands[0]);
  if (call.operands.size() == 1) {
    const Value argument = larger.value;
    return larger.call != nullptr ? invoke(larger.call->complement, larger.arguments, *larger.call).scalar()
                                  : invoke(call.callee, {&argument, 1}, call).scalar();
  }
  const TailCall smaller = tail_call(call.operands[1]);
  const Value arguments[] = {larger.value, smaller.value};
  if (larger.call == nullptr || smaller.call == nullptr) return invoke(call.callee, arguments, call).scalar();
  // This stands in for the built-in function, so that a listener sees the call as it was written.
  const Implementation difference = [&](Arguments /*tails*/) {
    const Real beyond_smaller = apply(smaller.call->complement, smaller.arguments, *smaller.call).scalar();
    const Real beyond_larger = apply(larger.call->complement, larger.arguments, *larger.call).scalar();
    at(call);
    const Real is_far = smaller.value > -std::numbers::ln2;
    return log_diff_exp(select(is_far, beyond_smaller, larger.value),
                        select(is_far, beyond_larger, smaller.value));
  };
  return invoke(Callee{nullptr, &difference}, arguments, call).scalar();
}

}  // namespace warpfrog::stan
