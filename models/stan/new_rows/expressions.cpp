#include <fmt/core.h>

#include <algorithm>

#include "models/stan/new_rows/rewriter.hpp"

namespace warpfrog::stan {
namespace {

// Loops are followed several times, and functions at each call. This limit allows some seconds of work.
constexpr long max_visits = 5'000'000;

bool gives_truth(Op op) {
  return (op >= Op::less && op <= Op::not_equal) || op == Op::logical_not || op == Op::logical_and ||
         op == Op::logical_or;
}

}  // namespace

Rewriter::Term Rewriter::term(const Expression& expression) {
  if (++visits_ > max_visits)
    refuse({Cause::mixing, expression.place, "its loops and calls are nested too deeply to be followed"});
  switch (expression.op) {
    case Op::variable: return read(expression);
    case Op::index:
    case Op::element: return indexed(expression);
    case Op::call: return call(expression);
    case Op::special: return special(expression);
    default: return combine(expression, operands(expression));
  }
}

std::vector<Rewriter::Term> Rewriter::operands(const Expression& expression) {
  std::vector<Term> parts;
  for (const Expression& operand : expression.operands) parts.push_back(term(operand));
  return parts;
}

Rewriter::Term Rewriter::read(const Expression& variable) {
  const Variable& state = frame_.variables[variable.slot];
  Term result{renamed(variable, state.is_held), renamed(variable, true), state.on};
  fitted_reads_ += state.is_held ? 1 : 0;
  result.on.has_outcome |= state.is_outcome;
  // An autoregression treats its first row apart only because no outcome comes before it.
  const bool starts_series = result.on.has_rows() && (result.on.has_outcome || is_about_fixed_row_);
  if (!starts_series && !result.on.is_position()) result.on.hinder(state.start);
  // The fitted rows go through a loop only after the new rows have.
  const std::optional<std::size_t> depth = carrier(variable.slot);
  if (depth) {
    if (state.start.kind == Cause::carried) loops_[*depth].accumulators.insert(variable.slot);
    result.on.is_statistic = false;
    result.on.lacks_fitted = result.on.has_rows();
  }
  if (!result.on.has_rows() && (depth || result.on.current_rows != 0)) result.fitted = result.fresh;
  return result;
}

// Rewrites any operation that does not reorder rows.
Rewriter::Term Rewriter::combine(const Expression& expression, std::vector<Term> parts) {
  const auto any = [&](auto test) { return std::ranges::any_of(parts, test, &Term::on); };
  const bool is_position = expression.type.kind == Kind::integer &&
                           (is_loop_test_ || !gives_truth(expression.op)) && any(&Dependence::is_position);
  const bool meets_rows = any(&Dependence::is_per_row), meets_setting = any(&Dependence::is_setting);
  const bool reads_row_number = any([](const Dependence& x) { return x.is_position() && !x.is_statistic; });
  const bool weighs_likelihood = (expression.op == Op::multiply || expression.op == Op::divide) &&
                                 section_ != Section::generated_quantities && any(&Dependence::is_likelihood);
  const bool compares = gives_truth(expression.op) && !is_loop_test_;
  Dependence on;
  for (Term& part : parts) {
    if (reads_row_number && part.on.is_size() &&
        (compares || (expression.op == Op::subtract && &part == parts.data())))
      on.hinder(
          hindrance(Cause::mixing, part.on.counts, expression.place, "this counts rows from the last one"));
    if (!is_position) use_as_number(part);
    const bool is_exposed =
        meets_rows || weighs_likelihood || is_position || (meets_setting && !part.on.is_total);
    if (is_exposed && !part.on.is_position()) keep_beside_rows(part);
    on.join(part.on);
  }

  // Sums and products of row numbers give lags and flattened tables, which do not depend on where rows start.
  const bool shifts =
      expression.op == Op::add || expression.op == Op::subtract || expression.op == Op::multiply;
  if (is_position && reads_row_number && !shifts && !is_loop_test_ && expression.type.is_scalar())
    on.hinder(hindrance(Cause::order, on.counts, expression.place, "this depends on the number of its row"));
  if (expression.op == Op::array || expression.op == Op::row_vector) on.dims <<= 1;
  Term result = assemble(expression, std::move(parts), std::move(on));
  return expression.type.is_scalar() && result.on.has_rows() ? reduced(std::move(result)) : result;
}

Rewriter::Term Rewriter::assemble(const Expression& expression, std::vector<Term> parts, Dependence on) {
  Term result{expression, {}, std::move(on)};
  result.fresh.operands.clear();
  result.fitted = result.fresh;
  for (Term& part : parts) {
    result.fresh.operands.push_back(std::move(part.fresh));
    result.fitted.operands.push_back(std::move(part.fitted));
  }
  if (result.on.is_per_row()) result.on.is_statistic = result.on.is_total = result.on.is_kept = false;
  if (result.on.current_rows != 0 && !result.on.has_rows()) {
    result.fitted = result.fresh;
    result.on.lacks_fitted = false;
  }
  return result;
}

// Rewrites a term whose rows are reduced to a value without rows.
Rewriter::Term Rewriter::reduced(Term whole) {
  const int axis = whole.on.axis;
  Dependence& on = whole.on;
  on.reduce();
  if (on.current_rows == 0 && !on.lacks_fitted) return whole;
  // A statistic that involves the current row, as its rank does, compares it with the fitted rows.
  const bool is_likelihood = on.is_likelihood || (on.is_random && on.has_outcome);
  if (!is_likelihood && on.lacks_fitted) {
    on.hinder(hindrance(Cause::mixing, axis, whole.fresh.place,
                        "this is computed across rows that have no counterpart in the fit"));
  } else if (!is_likelihood) {
    whole.fresh = whole.fitted;
    ++fitted_reads_;
  }
  on.is_statistic = on.is_total = on.lacks_fitted = false;
  whole.fitted = whole.fresh;
  return whole;
}

void Rewriter::keep_fitted(Term& term) {
  if (!term.on.is_statistic) return;
  term.fresh = term.fitted;
  term.on = {.counters = term.on.counters, .is_kept = true, .is_random = term.on.is_random};
  ++fitted_reads_;
}

// Holds a statistic at its fitted value, except for the likelihood, which must sum over the new rows.
void Rewriter::keep_beside_rows(Term& term) {
  if (!term.on.is_likelihood || section_ == Section::generated_quantities) keep_fitted(term);
}

void Rewriter::use_as_number(Term& term) const {
  Dependence& on = term.on;
  if (on.is_position() && !on.is_statistic)
    on.hinder(hindrance(Cause::order, on.counts, term.fresh.place, "this depends on the number of its row"));
  on.counts = no_axis;
}

// There is no hindrance if the new rows are the fitted ones, nor one of order if they continue them.
Hindrance Rewriter::hindrance(Cause kind, int axis, Place place, std::string cause) const {
  if (axis != no_axis) {
    const RowAxis& rows = rows_.axes[axis];
    const bool keeps_order = rows.begins_with_fitted || rows.has_groups;
    if (rows.is_fitted() || (kind <= Cause::order && keeps_order)) return {};
  }
  return {kind, place, std::move(cause)};
}

void Rewriter::refuse(const Hindrance& hindrance) const {
  std::string_view remedy = "Compute it beforehand, and pass it as data in the fit and in the new rows";
  if (hindrance.kind == Cause::latent) {
    remedy =
        "A fit has no draws for new groups, or for effects of new rows. Draw those in generated quantities";
  } else if (hindrance.kind <= Cause::order) {
    remedy = "Give the fitted rows first and the new rows after them, or pass it as a column of the data";
  }
  source_.fail(hindrance.place, fmt::format("cannot use new rows: {}.\n  {}", hindrance.cause, remedy));
}

}  // namespace warpfrog::stan
