// Indexes and slices, which pick rows or entries within rows.
#include <algorithm>
#include <bit>

#include "models/stan/new_rows/rewriter.hpp"

namespace warpfrog::stan {
namespace {

bool are_alike(const Expression& a, const Expression& b) {
  return a.op == b.op && a.slot == b.slot && a.number == b.number && a.name == b.name &&
         std::ranges::equal(a.operands, b.operands, are_alike);
}

bool is_whole_range(const Expression& index) {
  return index.op == Op::range && !index.operands[0] && !index.operands[1];
}

// Whether the index is the counter in this slot, give or take a constant.
bool is_shifted_counter(const Expression& index, int counter) {
  if (index.op == Op::add || index.op == Op::subtract)
    return index.operands[1].constant && is_shifted_counter(index.operands[0], counter);
  return index.op == Op::variable && index.slot == counter;
}

// An index from the data says which effect a new row has, so the row borrows no fitted row's parameter.
void accept_latents(Dependence& on) {
  if (on.hindrance.kind == Hindrance::Kind::latent) on.hindrance = {};
}

}  // namespace

Rewriter::Term Rewriter::indexed(const Expression& expression) {
  const Expression& whole = expression.operands[0];
  // `dims(x)[k]` is the size of one dimension.
  if (whole.op == Op::call && whole.name == "dims" && expression.operands[1].op == Op::number) {
    const Dependence on = term(whole.operands[0]).on;
    const bool counts_rows = (on.dims & bit(static_cast<int>(expression.operands[1].number) - 1)) != 0;
    return assemble(expression, operands(expression),
                    {.counts = counts_rows ? on.axis : no_axis, .is_statistic = counts_rows});
  }
  Term container = term(whole);
  // This picks some columns of a square factor, as in `qr_Q(x)[, 1:K]`.
  if (container.on.dims == (bit(0) | bit(1)) && expression.type == Type{Kind::matrix} &&
      is_whole_range(expression.operands[1])) {
    if (auto result = extended_linearly(whole, renamed(expression, true))) return std::move(*result);
  }
  std::deque<Term> indexes;
  const int axis = container.on.axis;
  Dependence on = pick(container, picks_of(expression, indexes), expression.place);
  if (is_recurrence(expression))
    on.hinder(
        hindrance(Cause::order, axis, expression.place, "this row is computed from the rows before it"));
  return with_indexes(expression, std::move(container), std::move(indexes), std::move(on));
}

// Appends a term to `indexes` for each single index or list, and two for each range.
std::vector<Rewriter::Pick> Rewriter::picks_of(const Expression& expression, std::deque<Term>& indexes) {
  const auto add = [&](const Expression& index) {
    Term* const added = &indexes.emplace_back(term(index));
    return index ? added : nullptr;
  };
  std::vector<Pick> picks;
  for (const Expression& index : std::span(expression.operands).subspan(1)) {
    if (index.op == Op::range) {
      picks.push_back({Pick::Form::range, add(index.operands[0]), add(index.operands[1])});
    } else {
      picks.push_back({index.type.is_scalar() ? Pick::Form::single : Pick::Form::list, add(index)});
    }
  }
  return picks;
}

Rewriter::Term Rewriter::with_indexes(const Expression& expression, Term container, std::deque<Term> indexes,
                                      Dependence on) {
  std::vector<Term> parts;
  parts.push_back(std::move(container));
  auto next = std::make_move_iterator(indexes.begin());
  for (const Expression& index : std::span(expression.operands).subspan(1)) {
    parts.push_back(index.op == Op::range ? assemble(index, {next, next + 2}, {}) : Term(*next));
    next += index.op == Op::range ? 2 : 1;
  }
  return assemble(expression, std::move(parts), std::move(on));
}

// Rewrites a function that is another spelling of an index, such as `head`. Returns nothing for others.
std::optional<Rewriter::Term> Rewriter::sliced(const Expression& call, std::vector<Term>& parts) {
  const auto single = [&](int index) { return Pick{Pick::Form::single, &parts[index]}; };
  const auto run = [&](int first, int count) {
    return Pick{Pick::Form::counted_range, &parts[first], &parts[count]};
  };
  std::vector<Pick> picks;
  if (call.name == "head" || call.name == "tail") picks = {{Pick::Form::range, nullptr, &parts[1]}};
  if (call.name == "segment") picks = {run(1, 2)};
  if (call.name == "row") picks = {single(1)};
  if (call.name == "col") picks = {{}, single(1)};
  if (call.name == "sub_row") picks = {single(1), run(2, 3)};
  if (call.name == "sub_col") picks = {run(1, 3), single(2)};
  if (call.name == "block") picks = {run(1, 3), run(2, 4)};
  if (picks.empty()) return {};
  Dependence on = pick(parts[0], std::move(picks), call.place);
  return assemble(call, std::move(parts), std::move(on));
}

Dependence Rewriter::pick(Term& container, std::vector<Pick> picks, Place place) {
  const auto is_new = [](const Term* x) { return x != nullptr && (x->on.is_per_row() || x->on.is_setting); };
  if (!container.on.is_position() &&
      std::ranges::any_of(picks, [&](const Pick& p) { return is_new(p.first) || is_new(p.last); })) {
    keep_beside_rows(container);
  }
  // A table of counts or row numbers that the current row looks up describes the fitted rows.
  if (container.on.is_size() && !picks.empty() && picks[0].first != nullptr &&
      ((picks[0].first->on.current_rows & bit(container.on.counts)) != 0 || picks[0].first->on.has_rows())) {
    keep_fitted(container);
    container.on.is_fitted_row = true;
  }
  const Dependence whole = container.on;
  Dependence result = whole;
  result.axis = no_axis;
  result.dims = 0;
  picks.resize(std::max<std::size_t>(picks.size(), std::bit_width(whole.dims)));
  int kept_dims = 0;
  for (int d = 0; d < std::ssize(picks); ++d) {
    const Pick& own = picks[d];
    const bool is_single = own.form == Pick::Form::single;
    int axis = own.form == Pick::Form::list ? own.first->on.axis : no_axis;
    if ((whole.dims & bit(d)) == 0) {
      for (Term* index : {own.first, own.last}) {
        if (index != nullptr) pick_entries(whole, *index, is_single, result);
      }
    } else if (is_single) {
      pick_row(container, *own.first, place, result);
    } else if (pick_rows(whole.axis, own, place, result) && axis == no_axis) {
      axis = whole.axis;
    }
    if (axis != no_axis && axis == result.axis)
      result.hinder(hindrance(Cause::mixing, axis, place, "this has an entry for each pair of rows"));
    result.join({.axis = axis, .dims = bit(kept_dims)});
    kept_dims += is_single ? 0 : 1;
  }
  return result;
}

// Applies an index along a dimension that has no rows.
void Rewriter::pick_entries(const Dependence& container, Term& index, bool is_single, Dependence& result) {
  // The rows of another axis are columns here, as the times are in `y[n, t]`.
  if (index.on.is_position() && container.is_per_row() && index.on.counts != container.axis) return;
  if (index.on.is_position() && !(is_single && index.on.is_statistic)) {
    result.hinder(hindrance(container.is_random ? Cause::latent : Cause::order, index.on.counts,
                            index.fresh.place,
                            "by this number, a new row would take what belongs to a fitted row"));
  } else if (!index.on.is_total || container.is_per_row()) {
    keep_fitted(index);
  }
  result.absorb(index.on);
}

void Rewriter::pick_row(Term& container, Term& index, Place place, Dependence& result) {
  const int axis = container.on.axis;
  if (index.on.is_fitted_row && !container.on.lacks_fitted) {
    container.fresh = container.fitted;
    ++fitted_reads_;
    result = {.is_random = result.is_random};
    result.absorb(index.on);
    result.is_fitted_row = false;
    return;
  }
  if (!index.on.is_position() && !index.on.is_total) keep_fitted(index);
  Dependence& at = index.on;
  const bool is_explicit = at.current_rows != 0 && !at.is_position() && at.counters == 0;
  if (is_explicit) accept_latents(result);

  const bool is_current = at.is_position() && !at.is_statistic;
  const bool is_mixed = container.on.hindrance.kind == Cause::mixing;
  Loop* const walker = at.counters == 0 || is_current ? nullptr : &loops_[std::bit_width(at.counters) - 1];
  if (at.is_fitted_row || (walker != nullptr && walker->axis == no_axis && at.current_rows != 0 &&
                           (active_axes() & bit(axis)) != 0)) {
    result.hinder(hindrance(Cause::mixing, axis, place, "this row is computed from other new rows"));
  } else if (walker != nullptr && walker->axis == no_axis && !is_mixed && (active_axes() & bit(axis)) == 0) {
    walker->picked_axis = axis;
    walker->counts_rows |= walker->statement->form == Statement::Form::for_range &&
                           is_shifted_counter(index.fresh, fresh_slot(walker->statement->slot));
  }
  result.absorb(at);
  result.counters = 0;
  if (at.current_rows != 0) return;
  // A row with a fixed number, such as the first, counts as a statistic of all the rows.
  has_read_fixed_row_ = true;
  if (is_about_fixed_row_ || at.is_setting || at.is_random || rows_.axes[axis].has_groups) {
    result.is_statistic = false;
    result.is_setting = true;
  } else {
    result.reduce();
  }
}

// Applies a range or a list of indexes. Returns whether the result still has the rows of `axis`.
bool Rewriter::pick_rows(int axis, const Pick& pick, Place place, Dependence& result) {
  Dependence ends;
  for (Term* index : {pick.first, pick.last}) {
    if (index == nullptr) continue;
    if (!index->on.is_position() && !index->on.is_total) keep_fitted(*index);
    ends.join(index->on);
  }
  if (pick.form == Pick::Form::list && ends.has_rows() && !ends.is_position()) accept_latents(result);
  if (ends.is_kept || ends.is_fitted_row)
    result.hinder(hindrance(Cause::mixing, axis, place, "the fitted rows decide which new rows this picks"));
  if (pick.form == Pick::Form::range && pick.last != nullptr && pick.last->fresh.constant &&
      pick.last->fresh.text != rows_.axes[axis].size) {
    result.hinder(hindrance(Cause::order, axis, place, "this picks rows by their numbers"));
  }
  result.absorb(ends);
  result.counters = 0;
  if (ends.current_rows == 0 || ends.has_rows()) return true;
  if ((ends.current_rows & bit(axis)) == 0) {
    // These rows belong to a row of another axis. Table rows become its own data, but observations do not.
    result.lacks_fitted = true;
    return rows_.axes[axis].has_outcomes;
  }
  const auto follows_row = [](const Term* x) {
    return x != nullptr && x->on.is_position() && !x->on.is_statistic;
  };
  const bool is_window =
      follows_row(pick.first) &&
      (pick.form == Pick::Form::range ? follows_row(pick.last)
                                      : pick.last == nullptr || !pick.last->on.is_position());
  if (!is_window) {
    const bool looks_back = !follows_row(pick.first) && follows_row(pick.last);
    result.hinder(hindrance(looks_back ? Cause::order : Cause::mixing, axis, place,
                            "this row is computed from other new rows"));
  }
  return false;
}

// Whether the element is in a different row from the one that the enclosing loop is assigning to.
bool Rewriter::is_recurrence(const Expression& element) const {
  const Expression& whole = element.operands[0];
  const std::optional<std::size_t> depth = whole.op == Op::variable ? carrier(whole.slot) : std::nullopt;
  if (!depth) return false;
  const std::size_t operand = std::countr_zero(frame_.variables[whole.slot].on.dims) + 1;
  bool is_written = false;
  for (const auto& [slot, index] : loops_[*depth].written_rows) {
    if (slot != whole.slot || operand >= element.operands.size()) continue;
    if (are_alike(*index, element.operands[operand])) return false;
    is_written = true;
  }
  return is_written;
}

}  // namespace warpfrog::stan
