#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "models/stan/new_rows/liveness.hpp"
#include "models/stan/new_rows/rewriter.hpp"
#include "models/stan/run/scratch.hpp"

namespace warpfrog::stan {
namespace {

bool reads_slot(const Expression& expression, int slot) {
  return any_part(expression, [&](const Expression& x) { return x.op == Op::variable && x.slot == slot; });
}

bool has_increment(const Statement& statement) {
  return statement.form == Statement::Form::increment || std::ranges::any_of(statement.body, has_increment);
}

// As in `if (N_censored > 0)`, which asks whether there is anything to do.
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
    // A declaration inside a block is no output.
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

// Gives the type for the new rows, and tells `on` where it has rows.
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
    // The bound of an integer, such as the number of a row, is one on the new rows.
    if (section_ != Section::data && !(type.kind == Kind::integer && section_ != Section::parameters))
      keep_fitted(limit);
    *bound = std::move(limit.fresh);
  }
  return type;
}

// Its dependence is that of the indexes, with the rows that the variable has after the assignment.
Rewriter::Term Rewriter::assigned_place(const Expression& target, const Expression& source,
                                        bool& is_fixed_row) {
  if (target.op != Op::index && target.op != Op::element)
    return {renamed(target, false), renamed(target, true), {}};
  const int slot = root_of(target).slot;
  const Dependence whole = frame_.variables[slot].on;
  const bool accumulates = reads_slot(source, slot);
  std::deque<Term> indexes;
  const std::vector<Pick> picks = picks_of(target, indexes);
  Dependence on;
  for (int d = 0; d < std::ssize(picks); ++d) {
    for (Term* index : {picks[d].first, picks[d].last}) {
      if (index == nullptr) continue;
      if (!index->on.is_position() && !index->on.is_total) keep_fitted(*index);
      if (!index->on.is_size()) on.absorb(index->on);
    }
    if (picks[d].first == nullptr) continue;
    const Dependence& at = picks[d].first->on;
    const bool is_single = picks[d].form == Pick::Form::single;
    Loop* const walker = at.counters == 0 ? nullptr : &loops_[std::bit_width(at.counters) - 1];
    if ((whole.dims & bit(d)) == 0) {
      // A loop that picks rows one by one fills this with rows, whatever its declared size.
      if (!whole.has_rows() && !accumulates && walker != nullptr && walker->axis != no_axis)
        on.join({.axis = walker->axis, .dims = bit(d)});
      continue;
    }
    const bool is_by_data = !at.is_position() && root_of(target.operands[d + 1]).op == Op::variable &&
                            (target.operands[d + 1].op != Op::variable) == is_single;
    const Expression& root = root_of(source);
    if (is_by_data && calls_.empty() && root.op == Op::variable && frame_.variables[root.slot].is_shared &&
        frame_.variables[root.slot].on.is_random) {
      on.hinder(hindrance(Cause::latent, whole.axis, source.place,
                          fmt::format("the parameter '{}' fills in values of the fitted rows", root.name)));
    }
    if (!is_single) continue;
    if (walker != nullptr && walker->axis == no_axis && at.current_rows == 0 && !at.is_fitted_row &&
        (active_axes() & bit(whole.axis)) == 0) {
      walker->picked_axis = whole.axis;
    }
    is_fixed_row = at.current_rows == 0 && !at.is_fitted_row && walker == nullptr;
    if (const auto depth = carrier(slot))
      loops_[*depth].written_rows.emplace_back(slot, &target.operands[d + 1]);
    if (accumulates && at.current_rows != 0 && !at.is_position() && walker == nullptr)
      on.hinder(hindrance(Cause::mixing, whole.axis, target.place, "this adds up several rows"));
  }
  Term container{renamed(target.operands[0], false), renamed(target.operands[0], true), {}};
  Term result = with_indexes(target, std::move(container), std::move(indexes), {});
  result.on = std::move(on);
  return result;
}

void Rewriter::assign(const Statement& statement, const Expression& target, const Expression& source,
                      Block& out) {
  if (target.op == Op::tuple) {
    for (int m = 0; m < std::ssize(target.operands); ++m) {
      Expression member = make_expression(Op::member, source.place, source);
      member.slot = m;
      member.type = source.type.members[m];
      const auto is_unrepeatable = [&](const Expression& x) {
        return x.name.ends_with("_rng") || x.name.ends_with("_lp") ||
               (m > 0 && x.op == Op::variable && x.slot == root_of(target.operands[m - 1]).slot);
      };
      if (any_part(source, is_unrepeatable))
        refuse({Cause::mixing, source.place, "this tuple must be given a name before it is taken apart"});
      assign(statement, target.operands[m], member, out);
    }
    return;
  }
  const Expression& root = root_of(target);
  const bool is_whole = target.op == Op::variable, accumulates = reads_slot(source, root.slot);
  bool is_fixed_row = false;
  Term place = assigned_place(target, source, is_fixed_row);
  const Override about(is_about_fixed_row_, is_about_fixed_row_ || is_fixed_row);
  Term value = term(source);
  Variable& variable = frame_.variables[root.slot];
  const std::optional<std::size_t> depth = carrier(root.slot);

  // One member of a tuple may have rows where another has none.
  if (source.op == Op::member && value.on.has_rows() && !variable.has_declared_rows)
    value = reduced(std::move(value));
  const bool is_per_row =
      depth || (!is_whole && variable.on.is_per_row()) || place.on.is_per_row() || control_.current_rows != 0;
  if (!value.on.is_position() && (is_per_row || (!is_whole && variable.on.is_setting)))
    keep_beside_rows(value);
  if (!is_whole && !depth && variable.on.is_statistic && !variable.on.is_total &&
      !variable.on.is_position() &&
      (is_per_row || value.on.is_per_row() || (value.on.is_setting && !value.on.is_statistic))) {
    out.push_back(restore(root));
  }

  Dependence on = is_whole ? value.on : variable.on;
  if (!is_whole) {
    if (value.on.has_rows() && !on.has_rows() && place.on.current_rows == 0) {
      on.hinder(hindrance(Cause::mixing, value.on.axis, target.place,
                          "this holds rows, but its size is not theirs"));
    }
    on.absorb(value.on);
    if (!on.is_position()) on.counts = value.on.counts;
    on.join(place.on);
  } else if (variable.has_declared_rows && !on.has_rows()) {
    if (on.is_random && on.current_rows == 0)
      on.hinder(
          hindrance(Cause::latent, variable.on.axis, source.place, "this has a value for each fitted row"));
    on.join({.axis = variable.on.axis, .dims = variable.on.dims});
  }
  on.absorb(control_);
  if (on.has_rows() && accumulates && (value.on.current_rows & ~place.on.current_rows & ~bit(on.axis)) != 0 &&
      depth && (value.on.current_rows & bit(loops_[*depth].axis)) != 0 && loops_[*depth].axis != on.axis) {
    on.hinder(hindrance(Cause::mixing, loops_[*depth].axis, target.place, "this adds up several rows"));
  }
  // An integer that a loop over rows adds to is a count of them.
  if (depth && target.type == Type{Kind::integer} && is_whole && source.op == Op::add && accumulates &&
      !on.is_random) {
    on.counts = loops_[*depth].axis;
    on.current_rows |= bit(on.counts);
  }
  const bool is_for_fitted_rows = place.on.is_fitted_row && on.has_rows();
  if (is_for_fitted_rows)
    on.hinder(hindrance(Cause::mixing, on.axis, target.place, "this has an entry for each pair of rows"));
  if (on.is_per_row()) on.is_statistic = on.is_total = on.is_kept = false;
  if (!is_whole) on.is_fitted_row = false;
  variable.on = on;
  if (is_fixed_row) {
    variable.start = hindrance(Cause::order, on.axis, target.place, "this treats one row by its number");
  } else if (!accumulates && (is_whole || (!on.has_rows() && place.on.current_rows == 0))) {
    variable.start = {};
  }

  // A random number that both runs share is drawn once.
  const bool is_drawn_once = !value.on.has_rows() && !value.on.is_statistic && !on.has_rows() &&
                             any_part(source, [](const Expression& x) { return x.name.ends_with("_rng"); });
  if (is_drawn_once) value.fitted = place.fresh;
  if (!is_for_fitted_rows)
    out.push_back(assignment(statement, std::move(place.fresh), std::move(value.fresh)));
  if (!depth && !on.lacks_fitted && (on.has_rows() || on.current_rows == 0))
    out.push_back(assignment(statement, std::move(place.fitted), std::move(value.fitted)));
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

// For `break`, `continue`, `return` and the statements that reject.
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
    if (!variable.start) variable.start = others[slot].start;
    if (variable.on.is_per_row())
      variable.on.is_statistic = variable.on.is_total = variable.on.is_kept = false;
  }
}

// Whether it reads an earlier outcome, as `y[t - 1]` does.
bool Rewriter::lags_outcome(const Statement& statement) const {
  return any_part(statement, [&](const Expression& x) {
    if ((x.op != Op::element && x.op != Op::index) || x.operands[0].op != Op::variable) return false;
    const Variable& variable = frame_.variables[x.operands[0].slot];
    return (variable.is_outcome || variable.on.has_outcome) &&
           std::ranges::count(x.operands, Op::subtract, &Expression::op) > 0;
  });
}

}  // namespace warpfrog::stan
