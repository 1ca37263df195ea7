// A loop over rows runs for the new rows, and then again for the fitted rows. Any other loop runs once, for
// both. A loop over rows inside another over the same rows takes the fitted rows.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/stan/new_rows/liveness.hpp"
#include "models/stan/new_rows/rewriter.hpp"
#include "models/stan/run/scratch.hpp"

namespace warpfrog::stan {
namespace {

// Returns an expression in the loop that names the variable in `slot`.
Expression variable_in(const Statement& loop, int slot) {
  Expression found;
  any_part(loop, [&](const Expression& x) {
    if (x.op == Op::variable && x.slot == slot) found = x;
    return static_cast<bool>(found);
  });
  return found;
}

bool is_counter(const Statement& loop, int slot) {
  return loop.form != Statement::Form::while_loop && slot == loop.slot;
}

}  // namespace

void Rewriter::loop(const Statement& statement, Block& out) {
  const std::vector<Variable> before = frame_.variables;
  const Dependence returned = frame_.returned;
  const long reads = fitted_reads_;
  const int depth = static_cast<int>(loops_.size());
  loops_.push_back({&statement});
  Statement result = run_loop(statement);
  if (loops_.back().axis == no_axis && loops_.back().picked_axis != no_axis) {
    frame_.variables = before;
    frame_.returned = returned;
    fitted_reads_ = reads;
    const int axis = loops_.back().picked_axis;
    loops_.back() = {&statement, axis, axis, loops_.back().counts_rows};
    result = run_loop(statement);
  }
  const Loop finished = std::move(loops_.back());
  loops_.pop_back();
  for (Variable& variable : frame_.variables) variable.on.counters &= ~bit(depth);

  // A statistic from which a recurrence starts has its fitted value.
  for (const int slot : finished.accumulators) {
    const Dependence& on = before[slot].on;
    if (!on.is_statistic || on.is_total || on.is_position() || carrier(slot)) continue;
    const Override after(frame_.variables[slot], before[slot]);
    out.push_back(restore(variable_in(statement, slot)));
  }
  out.push_back(std::move(result));
  if (finished.axis != no_axis) finish_rows(finished, out);
}

// Follows the body until what its variables depend on has settled.
Statement Rewriter::run_loop(const Statement& statement) {
  const Override control(control_, control_);
  const Dependence outer = control_;
  for (bool is_first = true;; is_first = false) {
    const std::vector<Variable> head = frame_.variables;
    const Dependence jumps = loops_.back().jumps;
    Statement result = without_parts(statement);
    control_ = outer;
    control_.absorb(loop_header(statement, result));
    control_.absorb(jumps);
    result.body.push_back(as_block(statement.body[0]));
    const std::vector<Variable> tail = frame_.variables;
    carry_over();
    join_variables(head);
    const auto has_settled = [&](int slot) {
      return frame_.variables[slot] == head[slot] || is_counter(statement, slot);
    };
    // Only a second round shows which rows are read after they were written.
    if (is_first || !std::ranges::all_of(statement.carried, has_settled) || jumps != loops_.back().jumps)
      continue;
    // What the last round overwrote is no longer left over from the round before.
    for (const int slot : statement.carried) frame_.variables[slot].start = tail[slot].start;
    rename_loop(result);
    return result;
  }
}

// Declares the loop's variable and rewrites its bounds. Returns what decides whether a round runs.
Dependence Rewriter::loop_header(const Statement& statement, Statement& result) {
  const int depth = static_cast<int>(loops_.size()) - 1;
  for (const int slot : statement.carried) {
    if (!frame_.variables[slot].on.has_rows()) frame_.variables[slot].on.counters |= bit(depth);
  }
  std::vector<Term> ends;
  for (const Expression& end : statement.expressions) {
    const Override test(is_loop_test_, statement.form == Statement::Form::while_loop);
    ends.push_back(term(end));
  }
  Loop& loop = loops_.back();
  Dependence on;
  for (Term& end : ends) {
    const bool is_open = statement.form == Statement::Form::while_loop;
    if (!end.on.is_position() && !end.on.is_total && !(is_open && loop.axis != no_axis)) keep_fitted(end);
    on.join(end.on);
  }
  Dependence decides = on, counter = on;
  decides.is_statistic = decides.is_total;
  decides.is_kept = decides.is_fitted_row = decides.lacks_fitted = false;
  decides.counters = 0;
  counter.is_statistic = counter.is_total;
  counter.axis = no_axis;
  counter.dims >>= 1;

  int axis = on.is_size() && on.current_rows == 0 ? on.counts : no_axis;
  if (statement.form == Statement::Form::for_each) {
    const bool has_entries = statement.expressions[0].type.array_rank > 0;
    axis = has_entries && (on.dims & bit(0)) == 0 ? no_axis : on.axis;
    if (axis == no_axis) counter.join({.axis = on.axis, .dims = on.dims >> 1});
    if (counter.has_rows()) counter.lacks_fitted = true;
    if (!counter.has_rows()) counter.dims = 0;
    decides = {};
  } else if (statement.form == Statement::Form::for_range && on.is_position() && on.current_rows != 0) {
    // A window of rows that moves with the current one is a lag.
    const bool is_window = std::ranges::all_of(
        ends, [](const Dependence& end) { return end.is_position() && !end.is_statistic; }, &Term::on);
    if (!is_window) {
      const bool looks_back = !ends[1].on.is_size();

      decides.hinder(hindrance(looks_back ? Cause::order : Cause::mixing, on.counts, statement.place,
                               "the length of this loop depends on the number of its row"));
    }
  }

  const int known_axis = std::exchange(loop.axis, no_axis);
  const unsigned outer_axes = active_axes();
  loop.is_over_fitted_rows = axis != no_axis && (outer_axes & bit(axis)) != 0;
  if (loop.is_over_fitted_rows) {
    for (Term& end : ends) end.fresh = end.fitted;
    ++fitted_reads_;
    counter = {.is_random = on.is_random, .is_fitted_row = statement.form == Statement::Form::for_range};
    if (on.lacks_fitted)
      counter.hinder(hindrance(Cause::mixing, axis, statement.place, "this reads other new rows"));
    decides = {};
    axis = no_axis;
  } else if (axis != no_axis) {
    counter.current_rows |= bit(axis);
    counter.lacks_fitted = counter.is_setting = false;
    decides = {};
  } else {
    axis = known_axis;
    counter.current_rows |= bit(axis);
    if (loop.counts_rows) counter.counts = axis;
    if (statement.form == Statement::Form::for_range) counter.counters |= bit(depth);
  }
  loop.axis = axis;
  if (statement.form != Statement::Form::while_loop)
    frame_.variables[statement.slot] = {.on = counter, .is_shared = true};
  for (Term& end : ends) result.expressions.push_back(std::move(end.fresh));
  return decides;
}

// At the end of a round over rows, marks what the next round would find left over.
void Rewriter::carry_over() {
  const Loop& loop = loops_.back();
  if (loop.axis == no_axis) return;
  const bool is_outermost = active_axes() == bit(loop.axis);
  for (const int slot : loop.statement->carried) {
    Variable& variable = frame_.variables[slot];
    if (is_counter(*loop.statement, slot) || variable.on.has_rows()) continue;
    if (!is_outermost && (variable.on.current_rows & bit(loop.axis)) == 0) continue;
    variable.on.current_rows |= bit(loop.axis);

    variable.start = hindrance(Cause::carried, loop.axis, loop.statement->place,
                               fmt::format("this loop carries '{}' from each row to the next",
                                           variable_in(*loop.statement, slot).name));
  }
}

// After a loop over rows, marks the variables without rows that it wrote as statistics of the rows.
void Rewriter::finish_rows(const Loop& loop, Block& out) {
  const Statement& statement = *loop.statement;
  const unsigned outer_axes = active_axes();
  for (const int slot : statement.carried) {
    if (is_counter(statement, slot)) continue;
    Variable& variable = frame_.variables[slot];
    Dependence& on = variable.on;
    const bool has_read_rows = (on.current_rows & bit(loop.axis)) != 0;
    on.current_rows &= ~bit(loop.axis);
    if (on.has_rows()) {
      on.lacks_fitted = outer_axes != 0;
      continue;
    }
    variable.start = {};
    if (on.hindrance.kind == Cause::carried && on.hindrance.place == statement.place) on.hindrance = {};
    if (outer_axes == 0) {
      const int counts = on.counts;
      on.reduce();
      on.counts = counts;
      on.lacks_fitted = false;
      continue;
    }
    // The entries of a table that the outer row picks out are that row's own.
    const bool are_own = !rows_.axes[loop.axis].has_outcomes && (on.current_rows & outer_axes) != 0;
    const bool is_total = on.is_random && (on.has_outcome || section_ == Section::generated_quantities);
    if (has_read_rows && !are_own && !is_total && !on.is_position()) {
      on.hinder(hindrance(Cause::mixing, loop.axis, statement.place,
                          "this loop computes something across rows, inside a loop over other new data"));
    }
    on.current_rows |= outer_axes;
  }
  if (outer_axes == 0) out.push_back(fitted_run(statement));
}

unsigned Rewriter::active_axes() const {
  unsigned axes = 0;
  for (const Loop& loop : loops_) axes |= bit(loop.axis);
  return axes;
}

std::optional<std::size_t> Rewriter::carrier(int slot) const {
  for (std::size_t depth = loops_.size(); depth-- > frame_.first_loop;) {
    const Statement& statement = *loops_[depth].statement;
    if (loops_[depth].axis != no_axis && std::ranges::count(statement.carried, slot) > 0 &&
        !is_counter(statement, slot))
      return depth;
  }
  return {};
}

}  // namespace warpfrog::stan
