#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "models/stan/new_rows/liveness.hpp"
#include "models/stan/new_rows/rewriter.hpp"
#include "models/stan/run/scratch.hpp"

namespace warpfrog::stan {
namespace {

bool reads_slot(const Expression& expression, int slot) {
  return any_part(expression, [&](const Expression& x) { return x.op == Op::variable && x.slot == slot; });
}

// Whether a range such as `2:N`, `1:(N - 1)` or `1:10` leaves out some of `size` rows.
bool is_partial(const Expression& first, const Expression& last, std::string_view size) {
  if (first && !first.constant) return false;
  if (first && (first.op != Op::number || first.number != 1)) return true;
  return last && last.text != size &&
         (last.constant || (last.op == Op::subtract && last.operands[1].constant));
}

}  // namespace

void Rewriter::assign(const Statement& statement, const Expression& target, const Expression& source,
                      Block& out) {
  if (target.op == Op::tuple) return assign_members(statement, target, source, out);
  const Expression& root = root_of(target);
  const bool is_whole = target.op == Op::variable, accumulates = reads_slot(source, root.slot);
  bool is_fixed_row = false;
  Term place = assigned_place(target, source, is_fixed_row);
  const Override about(is_about_fixed_row_, is_about_fixed_row_ || is_fixed_row);
  Term value = assigned_value(source, frame_.variables[root.slot]);
  Variable& variable = frame_.variables[root.slot];
  const std::optional<std::size_t> depth = carrier(root.slot);

  const bool is_per_row =
      depth || (!is_whole && variable.on.is_per_row()) || place.on.is_per_row() || control_.current_rows != 0;
  if (!value.on.is_position() && (is_per_row || (!is_whole && variable.on.is_setting)))
    keep_beside_rows(value);
  if (!is_whole && !depth && variable.on.is_statistic && !variable.on.is_total &&
      !variable.on.is_position() &&
      (is_per_row || value.on.is_per_row() || (value.on.is_setting && !value.on.is_statistic))) {
    out.push_back(restore(root));
  }

  Dependence on = after_assignment(target, source, place.on, value.on);
  const bool is_for_fitted_rows = place.on.is_fitted_row && on.has_rows();
  if (is_for_fitted_rows)
    on.hinder(hindrance(Cause::mixing, on.axis, target.place, "this has an entry for each pair of rows"));
  if (on.is_per_row()) on.is_statistic = on.is_total = on.is_kept = false;
  if (!is_whole) on.is_fitted_row = false;
  variable.on = on;
  const Statement* const writer = depth ? loops_[*depth].statement : &statement;
  const Statement* const earlier = std::exchange(variable.writer, writer);
  if (is_fixed_row || (earlier != nullptr && earlier != writer && skips_rows(target))) {
    variable.start = hindrance(Cause::order, on.axis, target.place, "this treats rows by their numbers");
  } else if (!accumulates && (is_whole || (!on.has_rows() && place.on.current_rows == 0))) {
    variable.start = {};
  }

  // A random number that the new and the fitted rows share is drawn only once.
  const bool is_drawn_once = !value.on.has_rows() && !value.on.is_statistic && !on.has_rows() &&
                             any_part(source, [](const Expression& x) { return x.name.ends_with("_rng"); });
  if (is_drawn_once) value.fitted = place.fresh;
  if (!is_for_fitted_rows)
    out.push_back(assignment(statement, std::move(place.fresh), std::move(value.fresh)));
  if (!depth && !on.lacks_fitted && (on.has_rows() || on.current_rows == 0))
    out.push_back(assignment(statement, std::move(place.fitted), std::move(value.fitted)));
}

void Rewriter::assign_members(const Statement& statement, const Expression& target, const Expression& source,
                              Block& out) {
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
}

// The result has the indexes' dependences, and the rows that the variable has after the assignment.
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
      // A loop that picks rows one by one gives the variable rows, whatever its declared size.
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

// One member of a tuple may have rows where another has none, which only their declarations show.
Rewriter::Term Rewriter::assigned_value(const Expression& source, const Variable& variable) {
  Term value = term(source);
  if (source.op != Op::member || !value.on.has_rows()) return value;
  if (!variable.has_declared_rows) return reduced(std::move(value));
  return extended_linearly(source.operands[0], renamed(source, true)).value_or(std::move(value));
}

// What the variable depends on once `value` has been written to `place`.
Dependence Rewriter::after_assignment(const Expression& target, const Expression& source,
                                      const Dependence& place, const Dependence& value) const {
  const int slot = root_of(target).slot;
  const Variable& variable = frame_.variables[slot];
  const std::optional<std::size_t> depth = carrier(slot);
  const bool is_whole = target.op == Op::variable, accumulates = reads_slot(source, slot);
  Dependence on = is_whole ? value : variable.on;
  if (!is_whole) {
    if (value.has_rows() && !on.has_rows() && place.current_rows == 0) {
      on.hinder(
          hindrance(Cause::mixing, value.axis, target.place, "this holds rows, but its size is not theirs"));
    }
    on.absorb(value);
    if (!on.is_position()) on.counts = value.counts;
    on.join(place);
  } else if (variable.has_declared_rows && !on.has_rows()) {
    if (on.is_random && on.current_rows == 0)
      on.hinder(
          hindrance(Cause::latent, variable.on.axis, source.place, "this has a value for each fitted row"));
    on.join({.axis = variable.on.axis, .dims = variable.on.dims});
  }
  on.absorb(control_);
  if (on.has_rows() && accumulates && (value.current_rows & ~place.current_rows & ~bit(on.axis)) != 0 &&
      depth && (value.current_rows & bit(loops_[*depth].axis)) != 0 && loops_[*depth].axis != on.axis) {
    on.hinder(hindrance(Cause::mixing, loops_[*depth].axis, target.place, "this adds up several rows"));
  }
  // An integer that a loop over rows adds to is a count of them.
  if (depth && target.type == Type{Kind::integer} && is_whole && source.op == Op::add && accumulates &&
      !on.is_random) {
    on.counts = loops_[*depth].axis;
    on.current_rows |= bit(on.counts);
  }
  return on;
}

// Whether an assignment leaves the first or the last rows as they were.
bool Rewriter::skips_rows(const Expression& target) const {
  const int slot = root_of(target).slot;
  const Dependence& on = frame_.variables[slot].on;
  const std::size_t operand = std::countr_zero(on.dims) + 1;
  if (!on.has_rows() || operand >= target.operands.size()) return false;
  const Expression& index = target.operands[operand];
  const std::string& size = rows_.axes[on.axis].size;
  if (index.op == Op::range) return is_partial(index.operands[0], index.operands[1], size);
  return std::ranges::any_of(std::span(loops_).subspan(frame_.first_loop), [&](const Loop& loop) {
    const Statement& own = *loop.statement;
    return own.form == Statement::Form::for_range && index.op == Op::variable && index.slot == own.slot &&
           is_partial(own.expressions[0], own.expressions[1], size);
  });
}

}  // namespace warpfrog::stan
