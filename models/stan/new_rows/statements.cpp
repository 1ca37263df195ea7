#include <algorithm>

#include "models/stan/new_rows/liveness.hpp"
#include "models/stan/new_rows/rewriter.hpp"
#include "models/stan/run/scratch.hpp"

namespace warpfrog::stan {
namespace {

bool has_increment(const Statement& statement) {
  return statement.form == Statement::Form::increment || std::ranges::any_of(statement.body, has_increment);
}

// Whether a condition may only ask if there are any rows, as `if (N_censored > 0)` does.
bool asks_for_rows(const Expression& condition) {
  const auto is_zero = [](const Expression& x) { return x.op == Op::number && x.number == 0; };
  return condition.op == Op::variable || std::ranges::any_of(condition.operands, is_zero);
}

}  // namespace

void Rewriter::statement(const Statement& statement, Block& out) {
  switch (statement.form) {
    case Statement::Form::block: out.push_back(as_block(statement)); return;
    case Statement::Form::declare: return declare(statement, out);
    case Statement::Form::assign:
      return assign(statement, statement.expressions[0], statement.expressions[1], out);
    case Statement::Form::increment:
    case Statement::Form::call: return increment(statement, out);
    case Statement::Form::branch: return branch(statement, out);
    case Statement::Form::while_loop:
    case Statement::Form::for_range:
    case Statement::Form::for_each: return loop(statement, out);
    case Statement::Form::print: return;
    default: return leave(statement, out);
  }
}

Statement Rewriter::as_block(const Statement& statement) {
  Statement block;
  static_cast<Node&>(block) = statement;
  for (const Statement& item :
       statement.form == Statement::Form::block ? std::span(statement.body) : std::span(&statement, 1))
    this->statement(item, block.body);
  return block;
}

void Rewriter::declare(const Statement& declaration, Block& out) {
  Variable variable{.is_shared = section_ == Section::parameters && calls_.empty()};
  variable.is_outcome = calls_.empty() && std::ranges::count(rows_.outcomes, declaration.name) > 0;
  Statement fresh = without_parts(declaration);
  fresh.slot = fresh_slot(declaration.slot);
  fresh.type = std::make_shared<DeclaredType>(declared_type(*declaration.type, variable.on, 0));
  variable.has_declared_rows = variable.on.has_rows();
  frame_.variables[declaration.slot] = variable;
  if (!variable.is_shared && !variable.on.lacks_fitted && variable.on.current_rows == 0) {
    Statement fitted = fitted_run(without_parts(declaration));
    fitted.name.insert(0, fitted_prefix);
    // The fitted copy goes inside a block, so that it does not become an output.
    (section_ > Section::transformed_data ? out.emplace_back().body : out).push_back(std::move(fitted));
  }
  out.push_back(std::move(fresh));
  if (declaration.expressions.empty()) return;
  Expression target = make_expression(Op::variable, declaration.place);
  target.id = declaration.id;
  target.slot = declaration.slot;
  target.name = declaration.name;
  target.type = declaration.type->unsized();
  assign(declaration, target, declaration.expressions[0], out);
}

// Returns the type for the new rows, and records in `on` which dimensions have rows.
DeclaredType Rewriter::declared_type(DeclaredType type, Dependence& on, int first_dim) {
  int dim = first_dim;
  for (Expression& size : type.sizes) {
    Term count = term(size);
    const auto spelt = std::ranges::find(rows_.axes, size.text, &RowAxis::size);
    int axis = count.on.counts;
    if (spelt != rows_.axes.end() && (calls_.empty() || size.constant))
      axis = static_cast<int>(spelt - rows_.axes.begin());
    if (axis == no_axis && section_ != Section::data) keep_fitted(count);
    if (axis != no_axis &&
        (axis == on.axis || std::ssize(type.sizes) < type.array_rank + own_rank(type.kind)))
      on.hinder(hindrance(Cause::mixing, axis, size.place, "this has an entry for each pair of rows"));
    // A size that follows the current row is that of a part of the row.
    on.current_rows |= count.on.current_rows;
    if (count.on.current_rows == 0) on.join({.axis = axis, .dims = bit(dim)});
    size = std::move(count.fresh);
    ++dim;
  }
  on.lacks_fitted = on.has_rows() && on.current_rows != 0;
  for (DeclaredType& member : type.members) member = declared_type(std::move(member), on, dim);
  for (Expression* bound : {&type.lower, &type.upper, &type.offset, &type.multiplier}) {
    Term limit = term(*bound);
    // An integer's bound, such as the number of rows, applies to the new rows, so it is not held.
    if (section_ != Section::data && !(type.kind == Kind::integer && section_ != Section::parameters))
      keep_fitted(limit);
    *bound = std::move(limit.fresh);
  }
  return type;
}

void Rewriter::increment(const Statement& statement, Block& out) {
  Statement result = without_parts(statement);
  Term amount = term(statement.expressions[0]);
  Dependence on = amount.on;
  on.absorb(control_);
  result.expressions.push_back(std::move(amount.fresh));
  if (statement.truncation) {
    result.truncation = std::make_shared<Truncation>(*statement.truncation);
    for (Expression* bound : {&result.truncation->lower, &result.truncation->upper}) {
      Term limit = term(*bound);
      keep_fitted(limit);
      on.absorb(limit.on);
      *bound = std::move(limit.fresh);
    }
  }
  if (statement.form == Statement::Form::increment) {
    if (rows_.wanted == Wanted::generated_quantities) return;
    if (std::ranges::any_of(loops_, &Loop::is_over_fitted_rows))
      refuse({Cause::mixing, statement.place, "this adds a term for each pair of rows"});
    if (on.hindrance && on.has_outcome) refuse(on.hindrance);
    // A prior plays no part in a prediction.
    if (on.hindrance) return;
  }
  out.push_back(std::move(result));
}

void Rewriter::branch(const Statement& statement, Block& out) {
  Term condition = term(statement.expressions[0]);
  use_as_number(condition);
  if (condition.on.hindrance.kind == Cause::order && lags_outcome(statement)) condition.on.hindrance = {};
  if (condition.on.is_statistic && !condition.on.is_total) {
    const bool follows_rows =
        has_increment(statement) && asks_for_rows(statement.expressions[0]) && !condition.on.has_outcome;
    if (follows_rows) condition.on = {};
    keep_fitted(condition);
  }
  condition.on.is_kept = condition.on.is_fitted_row = false;
  condition.on.counters = 0;
  const Override control(control_, control_);
  control_.absorb(condition.on);

  Statement result = without_parts(statement);
  result.expressions.push_back(std::move(condition.fresh));
  std::vector<Variable> other = frame_.variables;
  for (const Statement& side : statement.body) {
    if (!result.body.empty()) std::swap(other, frame_.variables);
    result.body.push_back(as_block(side));
  }
  join_variables(other);
  out.push_back(std::move(result));
}

// Rewrites `break`, `continue`, `return` and the statements that reject.
void Rewriter::leave(const Statement& statement, Block& out) {
  Statement result = without_parts(statement);
  for (const Expression& expression : statement.expressions) {
    Term value = term(expression);
    if (statement.form == Statement::Form::return_value) {
      if (control_.current_rows != 0 && !value.on.is_position()) keep_beside_rows(value);
      frame_.returned.join(value.on);
      frame_.returned.absorb(control_);
    }
    result.expressions.push_back(std::move(value.fresh));
  }
  if (statement.form == Statement::Form::break_loop || statement.form == Statement::Form::continue_loop) {
    Loop& loop = loops_.back();
    loop.jumps.absorb(control_);
    if (statement.form == Statement::Form::break_loop && loop.axis != no_axis)
      loop.jumps.hinder(
          hindrance(Cause::order, loop.axis, statement.place, "this leaves out the later rows"));
  } else if (statement.form != Statement::Form::return_value &&
             (control_.hindrance || !control_.missing.empty())) {
    return;
  }
  out.push_back(std::move(result));
}

void Rewriter::join_variables(const std::vector<Variable>& others) {
  for (std::size_t slot = 0; slot < others.size(); ++slot) {
    Variable& variable = frame_.variables[slot];
    variable.on.join(others[slot].on);
    variable.is_shared |= others[slot].is_shared;
    if (variable.writer == nullptr) variable.writer = others[slot].writer;
    if (!variable.start) variable.start = others[slot].start;
    if (variable.on.is_per_row())
      variable.on.is_statistic = variable.on.is_total = variable.on.is_kept = false;
  }
}

// Whether the statement reads an earlier outcome, as `y[t - 1]` does.
bool Rewriter::lags_outcome(const Statement& statement) const {
  return any_part(statement, [&](const Expression& x) {
    if ((x.op != Op::element && x.op != Op::index) || x.operands[0].op != Op::variable) return false;
    const Variable& variable = frame_.variables[x.operands[0].slot];
    return (variable.is_outcome || variable.on.has_outcome) &&
           std::ranges::count(x.operands, Op::subtract, &Expression::op) > 0;
  });
}

}  // namespace warpfrog::stan
