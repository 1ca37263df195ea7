// Maps each variable to its new and fitted slots, and makes the statements that differ only in their slots.
#include <utility>

#include "models/stan/new_rows/rewriter.hpp"

namespace warpfrog::stan {

// Slots must rise in the order of their declarations, so a variable's two are neighbours.
int Rewriter::fitted_slot(int slot) const {
  if (frame_.variables[slot].is_shared) return fresh_slot(slot);
  return slot < frame_.parameters ? frame_.parameters + slot : 2 * slot;
}

bool Rewriter::is_fitted_slot(int slot) const {
  return slot < 2 * frame_.parameters ? slot >= frame_.parameters : slot % 2 == 0;
}

Expression Rewriter::renamed(Expression expression, bool is_fitted) const {
  if (expression.op == Op::variable)
    expression.slot = is_fitted ? fitted_slot(expression.slot) : fresh_slot(expression.slot);
  for (Expression& operand : expression.operands) operand = renamed(std::move(operand), is_fitted);
  return expression;
}

// The fit has checked its own constraints, so a fitted type has none.
DeclaredType Rewriter::renamed(DeclaredType type, bool is_fitted) const {
  for (Expression& size : type.sizes) size = renamed(std::move(size), is_fitted);
  for (DeclaredType& member : type.members) member = renamed(std::move(member), is_fitted);
  for (Expression* bound : {&type.lower, &type.upper, &type.offset, &type.multiplier})
    *bound = is_fitted ? Expression() : renamed(std::move(*bound), false);
  if (is_fitted) type.form = Constraint::Form::elementwise;
  return type;
}

void Rewriter::rename_loop(Statement& loop) const {
  loop.slot = loop.form == Statement::Form::while_loop ? 2 * loop.slot : fresh_slot(loop.slot);
  for (std::vector<int>* slots : {&loop.carried, &loop.cursors}) {
    for (const int slot : std::exchange(*slots, {})) {
      slots->push_back(fresh_slot(slot));
      if (fitted_slot(slot) != fresh_slot(slot) && slots == &loop.carried)
        slots->push_back(fitted_slot(slot));
    }
  }
}

// Copies a statement to run on the fitted slots, and keeps only its assignments.
Statement Rewriter::fitted_run(const Statement& statement) const {
  Statement result = without_parts(statement);
  switch (statement.form) {
    case Statement::Form::increment:
    case Statement::Form::call:
    case Statement::Form::print:
    case Statement::Form::reject:
    case Statement::Form::fatal_error: return {};
    case Statement::Form::return_value: result.form = Statement::Form::break_loop; return result;
    case Statement::Form::declare:
      result.slot = fitted_slot(statement.slot);
      result.type = std::make_shared<DeclaredType>(renamed(*statement.type, true));
      break;
    case Statement::Form::while_loop:
    case Statement::Form::for_range:
    case Statement::Form::for_each: rename_loop(result); break;
    default: break;
  }
  for (const Expression& expression : statement.expressions)
    result.expressions.push_back(renamed(expression, true));
  for (const Statement& inner : statement.body) result.body.push_back(fitted_run(inner));
  return result;
}

// Makes an assignment that copies a statistic's fitted value to its new slot.
Statement Rewriter::restore(const Expression& variable) {
  Dependence& on = frame_.variables[variable.slot].on;
  on = {.is_kept = true, .is_random = on.is_random};
  ++fitted_reads_;
  return assignment(variable, renamed(variable, false), renamed(variable, true));
}

Statement Rewriter::without_parts(const Statement& statement) {
  Statement result = statement;
  result.expressions.clear();
  result.body.clear();
  return result;
}

Statement Rewriter::assignment(const Node& node, Expression target, Expression value) {
  Statement result;
  static_cast<Node&>(result) = node;
  result.form = Statement::Form::assign;
  result.may_resize = target.op == Op::variable && target.type.kind != Kind::tuple;
  result.expressions.push_back(std::move(target));
  result.expressions.push_back(std::move(value));
  return result;
}

}  // namespace warpfrog::stan
