#include <fmt/core.h>

#include <algorithm>

#include "models/stan/new_rows/liveness.hpp"
#include "models/stan/new_rows/rewriter.hpp"
#include "models/stan/run/scratch.hpp"
#include "models/stan/syntax/special_forms.hpp"

namespace warpfrog::stan {
namespace {

using Effect = RowEffect::Kind;

bool is_distribution(std::string_view name) {
  return std::ranges::any_of(std::array{"_lpdf", "_lpmf", "_lupdf", "_lupmf", "_lcdf", "_lccdf"},
                             [&](const char* suffix) { return name.ends_with(suffix); });
}

std::string spelling(const Expression& call) {
  return call.symbol.empty() ? call.name : fmt::format("the operator {}", call.symbol);
}

}  // namespace

Rewriter::Term Rewriter::call(const Expression& call) {
  const bool is_density = is_distribution(call.name);
  std::vector<Term> parts;
  if (is_density) {
    // The left side decides whether the other arguments are about a row with a fixed number.
    const Override about(is_about_fixed_row_, is_about_fixed_row_ || call.operands[0].op == Op::element ||
                                                  call.operands[0].op == Op::index);
    has_read_fixed_row_ = false;
    parts.push_back(term(call.operands[0]));
    is_about_fixed_row_ = has_read_fixed_row_;
    for (const Expression& operand : std::span(call.operands).subspan(1)) parts.push_back(term(operand));
    for (Term& part : parts) {
      if (!part.on.is_size() || call.callee.builtin != nullptr) keep_beside_rows(part);
    }
  } else {
    parts = operands(call);
  }
  const bool has_rows = std::ranges::any_of(parts, &Dependence::is_per_row, &Term::on);
  Term result =
      call.callee.builtin != nullptr ? builtin(call, std::move(parts)) : user_call(call, std::move(parts));
  Dependence& on = result.on;
  on.is_likelihood |= is_density && has_rows;
  if (call.name.ends_with("_lp") && on.has_outcome && on.hindrance) refuse(on.hindrance);
  if (!call.name.ends_with("_rng")) return result;
  // Each call shifts the random numbers of all later calls, so their count must not depend on the rows.
  if (section_ == Section::transformed_data &&
      (on.is_per_row() || on.is_statistic || (active_axes() | control_.current_rows) != 0)) {
    refuse({Cause::mixing, call.place, "transformed data draws random numbers that depend on the rows"});
  }
  on.is_random |= section_ != Section::transformed_data;
  return result;
}

Rewriter::Term Rewriter::builtin(const Expression& call, std::vector<Term> parts) {
  if (std::optional<Term> slice = sliced(call, parts)) return std::move(*slice);
  Dependence rows;
  for (const Term& part : parts) {
    rows.join({.axis = part.on.is_size() && !call.type.is_scalar() ? part.on.counts : part.on.axis});
  }
  const int axis = rows.axis;
  if (axis == no_axis) return combine(call, std::move(parts));

  const RowEffect effect = find_effect(call, axis, parts);
  const bool keeps_rows = effect.dims != 0;
  // Whether the call works within the current row of another axis, as `x[n] * w` does.
  bool is_within_row = false;
  Dependence on;
  for (std::size_t k = 0; k < parts.size(); ++k) {
    Term& part = parts[k];
    if (keeps_rows && part.on.is_size()) continue;
    is_within_row |=
        !call.operands[k].type.is_scalar() && !part.on.has_rows() && (part.on.current_rows & ~bit(axis)) != 0;
    if (call.type.kind != Kind::integer || call.type.is_scalar()) use_as_number(part);
    if (keeps_rows || is_distribution(call.name)) keep_beside_rows(part);
    on.join(part.on);
  }
  on.axis = axis;
  on.dims = effect.dims;
  const auto hinder = [&](Cause kind, std::string_view cause) {
    on.hinder(hindrance(kind, axis, call.place, fmt::format("{} {}", spelling(call), cause)));
  };
  switch (effect.kind) {
    case Effect::refused:
      hinder(on.is_random ? Cause::latent : Cause::mixing, "pairs the rows with something of another size");
      break;
    case Effect::in_order: hinder(Cause::order, "depends on the order of the rows"); break;
    case Effect::mixing:
      if (effect.dims == bit(0)) {
        if (auto result = extended_linearly(call, renamed(call, true))) return std::move(*result);
      }
      hinder(Cause::mixing, "computes each row from the other rows");
      break;
    case Effect::size:
      on = {.current_rows = on.current_rows, .counts = axis, .is_statistic = true};
      return assemble(call, std::move(parts), std::move(on));
    case Effect::none: return assemble(call, std::move(parts), {.current_rows = on.current_rows});
    default: break;
  }
  if (keeps_rows) return assemble(call, std::move(parts), std::move(on));
  on.is_likelihood |= is_distribution(call.name);
  on.is_random |= call.name.ends_with("_rng");
  if (is_within_row) on.axis = no_axis;
  Term result = assemble(call, std::move(parts), std::move(on));
  if (is_within_row) return result;
  result = reduced(std::move(result));
  if (effect.kind == Effect::count && result.on.is_statistic && !result.on.is_random) result.on.counts = axis;
  return result;
}

// Tries each way in which the operands may have the rows, and prefers one that keeps them apart.
RowEffect Rewriter::find_effect(const Expression& call, int axis, std::vector<Term>& parts) {
  std::vector<RowOperand> with_sizes, without_sizes, with_others;
  for (std::size_t k = 0; k < parts.size(); ++k) {
    const Dependence& on = parts[k].on;
    const Type& type = call.operands[k].type;
    const RowOperand own{on.axis == axis ? on.dims : 0,
                         on.is_size() && on.counts == axis && type.is_scalar()};
    with_sizes.push_back(own);
    without_sizes.push_back({own.dims});
    // A part of the current row may run over these rows, and rows of several axes may be joined.
    const bool is_part = on.current_rows != 0 && type.array_rank + own_rank(type.kind) == 1;
    with_others.push_back({on.has_rows() ? on.dims : is_part ? bit(0) : 0, own.is_size});
  }
  const RowEffect first = probe(call, with_sizes);
  if (first.kind == Effect::per_row) return first;
  if (without_sizes != with_sizes) {
    if (const RowEffect effect = probe(call, without_sizes); effect.kind == Effect::per_row) {
      for (Term& part : parts) keep_beside_rows(part);
      return effect;
    }
  }
  if (with_others != with_sizes) {
    const RowEffect effect = probe(call, with_others);
    if (effect.kind == Effect::per_row || first.kind == Effect::refused) return effect;
  }
  if (first.kind != Effect::refused || call.type.is_scalar()) return first;
  // The probe's made-up operands cannot match a size that the call states, as in `to_matrix(x, N, K)`.
  const auto stated = std::ranges::find_if(with_sizes, &RowOperand::is_size);
  if (stated == with_sizes.end()) return {Effect::refused, bit(0)};
  return {Effect::per_row, bit(call.type.kind == Kind::matrix && stated - with_sizes.begin() == 2 ? 1 : 0)};
}

// Extends a function of a data matrix to new rows, as a linear map of them; see `linear_extension`.
std::optional<Rewriter::Term> Rewriter::extended_linearly(const Expression& call,
                                                          const Expression& fitted_result) {
  const Type matrix{Kind::matrix};
  if (call.op != Op::call || call.callee.builtin == nullptr || fitted_result.type != matrix ||
      call.operands.size() != 1 || call.operands[0].type != matrix || active_axes() != 0) {
    return {};
  }
  Term rows = term(call.operands[0]);
  if (rows.on.dims != bit(0) || rows.on.is_random || rows_.axes[rows.on.axis].is_fitted()) return {};
  Term result{call, fitted_result, rows.on};
  result.fresh.type = matrix;
  result.fresh.callee.builtin = &linear_extension();
  result.fresh.operands = {std::move(rows.fresh), std::move(rows.fitted), fitted_result};
  ++fitted_reads_;
  return result;
}

Rewriter::Term Rewriter::user_call(const Expression& call, std::vector<Term> parts) {
  const bool needs_following = std::ranges::any_of(
      parts, [](const Dependence& on) { return on.has_rows() || on.is_position(); }, &Term::on);
  if (!needs_following) return combine(call, std::move(parts));
  Dependence all;
  for (const Term& part : parts) all.join(part.on);
  for (Term& part : parts) {
    if (!part.on.is_position() && all.is_per_row()) keep_beside_rows(part);
  }
  const Function* rewritten = nullptr;
  Dependence on = follow(*call.callee.function, parts, rewritten);
  // A statistic that involves the current row needs the expression for the fitted rows.
  const bool is_reduction = on.is_statistic && on.current_rows != 0 && !on.has_rows() && !on.is_position();
  if (is_reduction) {
    on.axis = all.axis;
    on.lacks_fitted = all.lacks_fitted;
  }
  std::vector<Expression> fitted_arguments;
  for (const Term& part : parts) fitted_arguments.push_back(part.fitted);
  Term result = assemble(call, std::move(parts), std::move(on));
  if (rewritten != nullptr) {
    result.fresh.callee.function = rewritten;
    std::ranges::move(fitted_arguments, std::back_inserter(result.fresh.operands));
    if (result.on.current_rows != 0 && !result.on.has_rows()) result.fitted = result.fresh;
  }
  return is_reduction ? reduced(std::move(result)) : result;
}

// Returns what the result depends on. Sets `rewritten` if the body needs its arguments' fitted values.
Dependence Rewriter::follow(const Function& function, std::span<const Term> arguments,
                            const Function*& rewritten) {
  if (std::ranges::count(calls_, &function) > 0) {
    // This is a recursive call, and the outer call is already following the body.
    Dependence on;
    for (const Term& argument : arguments) {
      if (!argument.on.is_position()) on.join(argument.on);
    }
    if (function.result && function.result->is_scalar()) on.axis = no_axis;
    return on;
  }
  const int count = static_cast<int>(arguments.size());
  const Override frame(frame_, {count, std::vector<Variable>(function.frame_size), {}, loops_.size()});
  for (int k = 0; k < count; ++k) frame_.variables[k].on = arguments[k].on;
  const long reads_before = fitted_reads_;
  calls_.push_back(&function);
  Block body = {as_block(*function.body)};
  calls_.pop_back();

  Dependence on = frame_.returned;
  // The function returned from inside a loop over rows.
  if ((on.current_rows & ~active_axes()) != 0) {
    on.current_rows &= active_axes();
    if (!on.has_rows()) on.reduce();
  }
  on.counters &= bit(static_cast<int>(loops_.size())) - 1;
  if (fitted_reads_ == reads_before) return on;
  if (any_part(*function.body, [&](const Expression& x) { return x.callee.function == &function; }))
    on.hinder({Cause::mixing, function.place, "this recursive function computes something across rows"});

  Function& copy = functions_.emplace_back(function);
  copy.parameters.insert(copy.parameters.end(), function.parameters.begin(), function.parameters.end());
  copy.frame_size *= 2;
  const auto is_required = [&](const Statement& item) {
    return item.form == Statement::Form::assign && !is_fitted_slot(root_of(item.expressions[0]).slot) &&
           adds_terms(item);
  };
  Liveness({&body, 1}, std::vector<bool>(copy.frame_size), is_required).remove_dead(body);
  copy.body = body.empty() ? Statement() : std::move(body[0]);
  rewritten = &copy;
  return on;
}

Rewriter::Term Rewriter::special(const Expression& call) {
  using Family = SpecialForm::Family;
  std::vector<Term> parts = operands(call);
  const std::size_t leading = call.special->leading.size(), first_shared = leading + call.slot;
  if (std::ranges::none_of(parts, &Dependence::has_rows, &Term::on)) return combine(call, std::move(parts));
  Dependence on;
  for (Term& part : parts) {
    if (!part.on.is_position()) keep_beside_rows(part);
    if (!part.on.is_size()) on.join(part.on);
  }
  if (call.special->family == Family::reduce_sum) {
    // The interpreter runs `reduce_sum` as one call on the whole array.
    const int axis = parts[0].on.axis;
    std::vector<Term> arguments = {parts[0], {}, {{}, {}, {.counts = axis, .is_statistic = axis != no_axis}}};
    arguments.insert(arguments.end(), parts.begin() + static_cast<std::ptrdiff_t>(first_shared), parts.end());
    const Function* rewritten = nullptr;
    on = follow(*call.callee.function, arguments, rewritten);
    if (rewritten != nullptr)
      on.hinder(
          {Cause::mixing, call.place, "the function that reduce_sum calls computes something across rows"});
    return assemble(call, std::move(parts), std::move(on));
  }
  // The times of an ODE and the jobs of map_rect give the rows of the result.
  const bool has_own_rows = call.special->family == Family::ode || call.special->family == Family::map_rect;
  const std::size_t shared = call.special->family == Family::map_rect ? leading : first_shared;
  if (!has_own_rows || parts[0].on.has_rows() ||
      std::ranges::any_of(std::span(parts).subspan(shared), &Dependence::has_rows, &Term::on)) {
    // A table, such as a forcing function, is one setting of the solver.
    if (rows_.axes[on.axis].has_outcomes)
      on.hinder(hindrance(Cause::order, on.axis, call.place, "this solver is given all the rows at once"));
    on.is_setting = true;
    on.axis = has_own_rows ? parts[2].on.axis : no_axis;
  }
  on.dims = on.has_rows() ? bit(0) : 0;
  return assemble(call, std::move(parts), std::move(on));
}

}  // namespace warpfrog::stan
