#include <fmt/core.h>

#include <algorithm>

#include "models/stan/check/checker.hpp"

namespace warpfrog::stan {
namespace {

using Form = Statement::Form;

Type entry_type(Type type) {
  if (type.array_rank == 0) return {Kind::real};
  --type.array_rank;
  return type;
}

void find_cursors(const Expression& expression, bool in_index, Statement& loop) {
  const bool is_cursor = in_index && expression.op == Op::variable && expression.type == Type{Kind::integer};
  if (is_cursor && std::ranges::count(loop.carried, expression.slot) > 0)
    loop.cursors.push_back(expression.slot);
  const bool is_indexed = expression.op == Op::index || expression.op == Op::element;
  for (const Expression& operand : expression.operands) find_cursors(operand, in_index || is_indexed, loop);
}

void find_cursors(const Statement& statement, Statement& loop) {
  for (const Expression& expression : statement.expressions) find_cursors(expression, false, loop);
  for (const Statement& item : statement.body) find_cursors(item, loop);
}

bool changes_in(const Expression& expression, const Statement& loop) {
  if (expression.op == Op::variable) return std::ranges::count(loop.carried, expression.slot) > 0;
  return expression.op == Op::target || expression.name.ends_with("_rng") ||
         expression.name.ends_with("_lp") ||
         std::ranges::any_of(expression.operands, [&](const Expression& x) { return changes_in(x, loop); });
}

bool may_leave(const Statement& statement) {
  return statement.form == Form::break_loop || statement.form == Form::return_value ||
         statement.form == Form::reject || statement.form == Form::fatal_error ||
         std::ranges::any_of(statement.body, may_leave);
}

}  // namespace

void Checker::statement(Statement& item) {
  number(item);
  switch (item.form) {
    case Form::block: return block(item);
    case Form::declare:
      if (item.type->is_constrained()) {
        source_.fail(item.place,
                     fmt::format("'{}' is a local variable, so it cannot have constraints", item.name));
      }
      return declaration(item);
    case Form::assign: return assignment(item);
    case Form::increment: require_log_density(item.place, "'target +='", false); return increment(item);
    case Form::tilde: return tilde(item);
    case Form::call:
      if (call(item.expressions[0])) source_.fail(item.place, "the result of this call is not used");
      return;
    case Form::branch: condition(item.expressions[0]); return block(item);
    case Form::while_loop: return while_loop(item);
    case Form::for_range:
    case Form::for_each: return for_loop(item);
    case Form::break_loop:
    case Form::continue_loop:
      if (loops_.empty()) source_.fail(item.place, "'break' and 'continue' belong inside a loop");
      return;
    case Form::return_value: return return_value(item);
    case Form::print:
    case Form::reject:
    case Form::fatal_error:
      for (Expression& part : item.expressions) expression(part);
      return;
  }
}

void Checker::block(Statement& block) {
  const std::size_t outer_names = names_.size();
  for (Statement& item : block.body) statement(item);
  close_scope(outer_names);
}

void Checker::declaration(Statement& declaration) {
  declared_type(*declaration.type);
  const Type type = declaration.type->unsized();
  for (Expression& value : declaration.expressions) {
    expect(value, type, fmt::format("the value of '{}'", declaration.name));
  }
  declaration.slot = declare(declaration.name, declaration.place, type);
  declaration.may_resize = type.kind != Kind::tuple;
}

void Checker::declared_type(DeclaredType& type) {
  for (Expression& size : type.sizes) expect(size, {Kind::integer}, "a size");
  for (DeclaredType& member : type.members) declared_type(member);
  const Type scalar{type.kind == Kind::integer ? Kind::integer : Kind::real};
  for (Expression* bound : {&type.lower, &type.upper, &type.offset, &type.multiplier}) {
    if (!*bound) continue;
    expression(*bound);
    if (promotes(bound->type, scalar) || promotes(bound->type, {type.kind, type.array_rank})) continue;
    convert(*bound, bound->type.is_scalar() ? scalar : Type{type.kind}, "this bound");
  }
}

void Checker::assignment(Statement& assignment) {
  Expression& target = assignment.expressions[0];
  Expression& value = assignment.expressions[1];
  if (target.op == Op::variable && target.name == "jacobian" && assignment.name == "add" &&
      !symbols_.contains("jacobian")) {
    require_jacobian(target.place, "'jacobian +='");
    assignment.form = Form::increment;
    assignment.expressions.erase(assignment.expressions.begin());
    return increment(assignment);
  }
  if (!assignment.name.empty()) {
    value = make_expression(Op::call, assignment.place, target, std::move(value));
    value.name = assignment.name;
    const std::string_view rest = std::string_view(source_.text()).substr(assignment.place);
    value.symbol = rest.substr(0, rest.find('='));
  }
  expression(target);
  assignable(target);
  const std::string& name = root_of(target).name;
  assignment.may_resize =
      target.op == Op::variable && target.type.kind != Kind::tuple && !symbols_.at(name).is_output;
  expect(value, target.type,
         name.empty()
             ? "the assigned value"
             : fmt::format("the value for {}'{}'", target.op == Op::variable ? "" : "this part of ", name));
}

void Checker::assignable(const Expression& target) {
  if (target.op == Op::tuple) {
    for (const Expression& member : target.operands) assignable(member);
    return;
  }
  const Expression* part = target.op == Op::index || target.op == Op::element ? &target.operands[0] : &target;
  while (part->op == Op::member) part = &part->operands[0];
  if (part->op == Op::index) source_.fail(target.place, "cannot assign to an index of a slice");
  if (part->op != Op::variable)
    source_.fail(part->place, "only a variable, or a part of one, can be assigned to");

  const Symbol& symbol = symbols_.at(part->name);
  if (!symbol.fixed_as.empty()) {
    source_.fail(part->place, fmt::format("cannot assign to '{}', which is {}", part->name, symbol.fixed_as));
  }
  if (symbol.section != section_) {
    source_.fail(part->place, fmt::format("cannot assign to '{}', which belongs to the {} block", part->name,
                                          block_names[static_cast<int>(symbol.section)]));
  }
  for (Statement* loop : loops_) {
    if (symbol.slot < loop->slot && std::ranges::count(loop->carried, symbol.slot) == 0) {
      loop->carried.push_back(symbol.slot);
    }
  }
}

void Checker::increment(Statement& increment) {
  Expression& amount = increment.expressions[0];
  expression(amount);
  if (amount.type.kind == Kind::tuple) source_.fail(amount.place, "cannot add a tuple to the log density");
}

void Checker::tilde(Statement& tilde) {
  require_log_density(tilde.place, "'~'", false);
  tilde.form = Form::increment;
  Expression& density = tilde.expressions[0];
  for (Expression& operand : density.operands) expression(operand);
  density.name = density_name(density);
  if (!resolve_call(density) || density.type != Type{Kind::real}) {
    source_.fail(density.place, "a distribution must return a real");
  }
  if (tilde.truncation && !tilde.truncation->lower && !tilde.truncation->upper) tilde.truncation.reset();
  if (tilde.truncation) truncation(*tilde.truncation, density);
}

void Checker::truncation(Truncation& truncation, const Expression& density) {
  const Type& outcome = density.operands[0].type;
  const Function* defined = density.callee.function;
  truncation.discrete =
      defined ? defined->parameters[0].type.kind == Kind::integer : density.name.ends_with("_lpmf");
  const Type scalar{truncation.discrete ? Kind::integer : Kind::real};
  for (Expression* bound : {&truncation.lower, &truncation.upper}) {
    if (*bound) expect(*bound, scalar, "a bound of this truncation");
  }
  if (outcome.kind == Kind::tuple || outcome.array_rank + own_rank(outcome.kind) > 1) {
    source_.fail(density.place, "only a univariate distribution can be truncated");
  }

  std::vector<Type> whole = types_of(density.operands);
  whole[0] = scalar;
  std::vector<Type> elements = whole;
  for (Type& type : elements) {
    if (type.kind != Kind::tuple && type.array_rank + own_rank(type.kind) == 1) type = entry_type(type);
  }
  const std::string family = density.name.substr(0, density.name.rfind('_'));
  const auto resolve = [&](std::string_view suffix, std::string_view old_suffix,
                           std::span<const Type> types) {
    std::optional<Resolved> found = find(family + std::string(suffix), types, density.place);
    if (!found) found = find(family + std::string(old_suffix), types, density.place);
    return found && found->result == Type{Kind::real} ? found->callee : Callee{};
  };
  // A user's density of one outcome may take a whole vector as one parameter.
  const bool whole_first = defined != nullptr && outcome.is_scalar();
  for (const bool elementwise : {!whole_first, whole_first}) {
    truncation.elementwise = elementwise;
    truncation.log_cdf = resolve("_lcdf", "_cdf_log", elementwise ? elements : whole);
    truncation.log_ccdf = resolve("_lccdf", "_ccdf_log", elementwise ? elements : whole);
    if (truncation.upper ? truncation.log_cdf : truncation.log_ccdf) return;
  }
  source_.fail(density.place, fmt::format("this truncation needs a function {}_{}{}", family,
                                          truncation.upper ? "lcdf" : "lccdf", to_string(elements)));
}

void Checker::for_loop(Statement& loop) {
  Type type{Kind::integer};
  if (loop.form == Form::for_range) {
    for (Expression& bound : loop.expressions) expect(bound, type, "a bound of a loop");
  } else {
    Expression& container = loop.expressions[0];
    expression(container);
    if (container.type.array_rank + own_rank(container.type.kind) == 0) {
      source_.fail(container.place,
                   fmt::format("a loop runs over a range such as 1:N or over a container, but "
                               "this has type {}",
                               to_string(container.type)));
    }
    type = entry_type(container.type);
  }
  loop.slot = declare(loop.name, loop.place, type, "the variable of a loop");
  loop.carried = {loop.slot};
  loop_body(loop);
  close_scope(names_.size() - 1);
}

void Checker::while_loop(Statement& loop) {
  condition(loop.expressions[0]);
  // Variables declared inside the loop take this slot and later ones.
  loop.slot = slots_;
  loop_body(loop);
  loop.is_endless = !changes_in(loop.expressions[0], loop) && !may_leave(loop);
}

void Checker::loop_body(Statement& loop) {
  loops_.push_back(&loop);
  statement(loop.body[0]);
  loops_.pop_back();
  find_cursors(loop, loop);
}

void Checker::return_value(Statement& statement) {
  if (function_ == nullptr) source_.fail(statement.place, "'return' belongs inside a function");
  if (statement.expressions.empty() == function_->result.has_value()) {
    source_.fail(statement.place, fmt::format("'{}' returns {}", function_->name,
                                              function_->result ? to_string(*function_->result) : "nothing"));
  }
  for (Expression& value : statement.expressions) expect(value, *function_->result, "the returned value");
}

}  // namespace warpfrog::stan
