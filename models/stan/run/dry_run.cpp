// Finds the errors that every draw would meet in generated quantities that cannot be traced. It traces past
// what cannot be traced, and takes whatever that assigns to as unknown.
#include <algorithm>

#include "models/stan/run/containers.hpp"
#include "models/stan/run/interpreter.hpp"

namespace warpfrog::stan {
namespace {

using Form = Statement::Form;

constexpr NodeId max_dry_run_nodes = 1 << 20;

bool may_jump_out(const Statement& statement, bool in_loop) {
  const Form form = statement.form;
  if (form == Form::break_loop || form == Form::continue_loop) return !in_loop;
  const bool loops = in_loop || form == Form::while_loop || form == Form::for_range || form == Form::for_each;
  return form == Form::return_value || std::ranges::any_of(statement.body, [&](const Statement& item) {
           return may_jump_out(item, loops);
         });
}

// Makes every element unknown. Returns false if the variable is empty, and so may have been resized.
bool obscure(Value& variable) {
  std::vector<Real> elements;
  append_elements(variable, elements);
  for (int i = 0; i < std::ssize(elements); ++i) element_at(variable, i) = Graph::input(0);
  return !elements.empty();
}

bool obscure(const Expression& target, Slot* frame) {
  if (target.op != Op::tuple) return obscure(frame[root_of(target).slot].value);
  return std::ranges::all_of(target.operands,
                             [&](const Expression& member) { return obscure(member, frame); });
}

bool obscure(const Statement& statement, Slot* frame) {
  if (statement.form == Form::assign) return obscure(statement.expressions[0], frame);
  return std::ranges::all_of(statement.body, [&](const Statement& item) { return obscure(item, frame); });
}

}  // namespace

bool Interpreter::execute_or_skip(const Statement& statement) {
  if (!is_certain()) return perform(statement);
  const Fork start = fork();
  const std::size_t depth = calls_.size();
  try {
    return perform(statement);
  } catch (const Untraceable&) {
    if (may_jump_out(statement, false) || graph_->size() > max_dry_run_nodes) throw;
    calls_.resize(depth);
    set_condition(start.condition);
    journal_.forget(start.mark);
    if (statement.form == Form::assign && statement.expressions[0].op == Op::element) {
      assign(statement.expressions[0], {Graph::input(0), statement.expressions[0].type.kind});
    } else if (statement.form == Form::declare) {
      journal_.declare(frame_[statement.slot], blank(*statement.type));
      if (!obscure(frame_[statement.slot].value)) throw;
    } else if (!obscure(statement, frame_)) {
      throw;
    }
    return true;
  }
}

}  // namespace warpfrog::stan
