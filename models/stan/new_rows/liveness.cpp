#include "models/stan/new_rows/liveness.hpp"

#include <algorithm>

namespace warpfrog::stan {
namespace {

bool is_loop(const Statement& statement) {
  return statement.form == Statement::Form::while_loop || statement.form == Statement::Form::for_range ||
         statement.form == Statement::Form::for_each;
}

// Whether the statement can leave an iteration of the enclosing loop.
bool jumps(const Statement& statement) {
  return statement.form == Statement::Form::break_loop || statement.form == Statement::Form::continue_loop ||
         (!is_loop(statement) && std::ranges::any_of(statement.body, jumps));
}

}  // namespace

bool any_part(const Expression& expression, const ExpressionTest& test) {
  return test(expression) ||
         std::ranges::any_of(expression.operands, [&](const Expression& x) { return any_part(x, test); });
}

bool any_part(const Statement& statement, const ExpressionTest& test) {
  const auto holds = [&](const auto& part) { return any_part(part, test); };
  return std::ranges::any_of(statement.expressions, holds) || std::ranges::any_of(statement.body, holds);
}

Liveness::Liveness(std::span<const std::vector<Statement>> blocks, std::vector<bool> results,
                   IsRequired is_required)
    : live_(std::move(results)), is_required_(std::move(is_required)) {
  for (std::vector<bool> before; before != live_;) {
    before = live_;
    for (auto block = blocks.rbegin(); block != blocks.rend(); ++block) {
      for (auto item = block->rbegin(); item != block->rend(); ++item) mark(*item);
    }
  }
}

bool Liveness::writes_live(const Expression& target) const {
  if (target.op != Op::tuple) return live_[root_of(target).slot];
  return std::ranges::any_of(target.operands, [&](const Expression& x) { return writes_live(x); });
}

bool Liveness::matters(const Statement& statement) const {
  switch (statement.form) {
    case Statement::Form::declare: return live_[statement.slot] || is_required_(statement);
    case Statement::Form::assign: return writes_live(statement.expressions[0]) || is_required_(statement);
    case Statement::Form::increment:
    case Statement::Form::call:
    case Statement::Form::return_value:
    case Statement::Form::reject:
    case Statement::Form::fatal_error: return true;
    default: return std::ranges::any_of(statement.body, [&](const Statement& x) { return matters(x); });
  }
}

void Liveness::mark(const Expression& expression) {
  if (expression.op == Op::variable) live_[expression.slot] = true;
  for (const Expression& operand : expression.operands) mark(operand);
}

void Liveness::mark(const DeclaredType& type, bool with_bounds) {
  for (const Expression& size : type.sizes) mark(size);
  for (const DeclaredType& member : type.members) mark(member, with_bounds);
  if (!with_bounds) return;
  for (const Expression* bound : {&type.lower, &type.upper, &type.offset, &type.multiplier}) mark(*bound);
}

void Liveness::mark(const Statement& statement) {
  if (!matters(statement) && !jumps(statement)) return;
  if (statement.type) mark(*statement.type, live_[statement.slot]);
  if (statement.truncation) {
    mark(statement.truncation->lower);
    mark(statement.truncation->upper);
  }
  for (const Expression& expression : statement.expressions) mark(expression);
  for (auto inner = statement.body.rbegin(); inner != statement.body.rend(); ++inner) mark(*inner);
}

// Removes the dead parts of a statement. Returns false if all of it is dead.
bool Liveness::sweep(Statement& statement) const {
  if (!matters(statement) && !jumps(statement)) return false;
  if (statement.form == Statement::Form::block) {
    remove_dead(statement.body);
    return true;
  }
  for (Statement& inner : statement.body) {
    if (!sweep(inner)) inner = Statement();
  }
  return true;
}

void Liveness::remove_dead(std::vector<Statement>& block) const {
  std::vector<Statement> kept;
  for (Statement& statement : block) {
    if (sweep(statement)) kept.push_back(std::move(statement));
  }
  block = std::move(kept);
}

bool adds_terms(const Statement& statement) {
  return any_part(statement, [](const Expression& x) {
    return x.op == Op::call && (x.name.ends_with("_lp") || x.name.ends_with("_jacobian"));
  });
}

Liveness density_liveness(const Tree& tree) {
  std::vector<bool> parameters(tree.frame_size);
  for (const Statement& item : tree[Section::parameters]) {
    if (item.type) parameters[item.slot] = true;
  }
  return {std::span(tree.blocks).first(static_cast<std::size_t>(Section::generated_quantities)),
          std::move(parameters), adds_terms};
}

}  // namespace warpfrog::stan
