#include <fmt/core.h>

#include <algorithm>

#include "models/graph/hash.hpp"
#include "models/stan/run/containers.hpp"
#include "models/stan/run/interpreter.hpp"

namespace warpfrog::stan {
namespace {

// Half of the smallest stack that runs the interpreter, a oneTBB worker's.
constexpr std::uintptr_t max_stack_bytes = std::uintptr_t{2} << 20;
// Asking how much stack is left is slow, so calls nested less deeply than this skip the check.
constexpr std::size_t shallow_calls = 4;

}  // namespace

Value Interpreter::call(const Expression& call) {
  Scratch<Value> arguments(value_pool_);
  evaluate_operands(call, arguments);
  return invoke(call.callee, arguments, call);
}

Value Interpreter::invoke(Callee callee, std::span<const Value> arguments, const Expression& call) {
  if (listener_ != nullptr && !iterating_) return listener_->call(*this, callee, arguments, call);
  return apply(callee, arguments, call);
}

Value Interpreter::apply(Callee callee, std::span<const Value> arguments, const Expression& call) {
  // The caller may be tracing the body of a loop, into a graph of its own.
  const Override graph(graph_, Graph::current());
  at(call);
  if (callee.function != nullptr) return invoke(*callee.function, arguments, call);
  std::vector<Real> log_jacobian;
  Value result = (*callee.builtin)({arguments, &setting_.random, &log_jacobian});
  for (const Real term : log_jacobian) add_term(term);
  if (graph_ != nullptr && !call.constant)
    demote_literals(result, result.is_scalar() ? 0 : tolerated_literals);
  return result;
}

Value Interpreter::invoke(const Function& function, std::span<const Value> arguments,
                          const Expression& call) {
  Scratch<Slot> slots(frame_pool_);
  slots.resize(function.frame_size);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    journal_.declare(slots[i], arguments[i].promoted(function.parameters[i].type));
  }
  const Override context(context_, enter(function, call));
  const Override frame(frame_, slots.data());
  const Override exits(exits_, {});
  const Override returned(returned_, {});
  run_body(function);
  calls_.pop_back();
  return std::move(returned_.value);
}

// Returns the context that sets this call's sites apart. A recursive call keeps that of the outermost.
Site Interpreter::enter(const Function& function, const Expression& call) {
  const auto stack_top = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  const std::uintptr_t used = stack_base_ - std::min(stack_top, stack_base_);
  // Half of a small stack is kept free for the expressions of the innermost call.
  if (calls_.size() >= limits().call_depth || used > max_stack_bytes ||
      (calls_.size() >= shallow_calls && used > stack_left())) {
    exceed_limit(fmt::format("the recursion is {} calls deep", calls_.size()));
  }
  Site context = 0;
  if (graph_ != nullptr) {
    const auto outer = std::ranges::find(calls_, &function, &Call::function);
    context =
        outer != calls_.end() ? outer->context : static_cast<Site>(mix_hash(mix_hash(context_, call.id), 0));
  }
  calls_.push_back({&function, call.place, context});
  return context;
}

}  // namespace warpfrog::stan
