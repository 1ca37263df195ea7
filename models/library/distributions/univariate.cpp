#include "models/library/distributions/univariate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "models/library/checks.hpp"
#include "models/library/distributions/families.hpp"
#include "models/library/rows.hpp"

namespace warpfrog {
namespace {

constexpr std::string_view outcome_name = "the outcome";

// The rows that a vectorised call's arguments have in common. A scalar serves every row.
class Rows {
 public:
  // `outcome` is null for a draw.
  Rows(const Univariate& distribution, const Value* outcome, std::span<const Value> parameters)
      : distribution_(distribution), parameters_(parameters) {
    if (outcome != nullptr) include(outcome_name, *outcome);
    for (std::size_t k = 0; k < parameters.size(); ++k) {
      include(distribution.parameters[k].name, parameters[k]);
      require_domain(distribution.parameters[k], parameters[k],
                     outcome != nullptr ? Strictness::bounds : Strictness::full);
    }
  }

  bool is_scalar() const { return sized_by_.empty(); }

  // `formula(row, parameters)` for each row.
  template <class Function>
  std::vector<Real> map(Function formula) const {
    std::vector<Real> results(size_);
    std::array<Real, max_parameters> row;
    for (int i = 0; i < size_; ++i) {
      for (std::size_t k = 0; k < parameters_.size(); ++k) row.at(k) = broadcast(parameters_[k], i);
      if (distribution_.check) distribution_.check(row.data());
      results[i] = formula(i, row.data());
    }
    return results;
  }

 private:
  static constexpr int max_parameters = 7;

  void include(std::string_view name, const Value& x) {
    if (x.is_scalar()) return;
    if (!is_scalar() && x.size() != size_) {
      require_same_size(fmt::format("the size of {}", name), x.size(), fmt::format("that of {}", sized_by_),
                        size_);
    }
    size_ = x.size();
    sized_by_ = name;
  }

  const Univariate& distribution_;
  std::span<const Value> parameters_;
  int size_ = 1;
  std::string_view sized_by_;
};

bool is_discrete(const Univariate& distribution) { return distribution.outcome.kind == Kind::integer; }
bool is_certain(Real condition) { return condition.is_known() && condition.value() != 0; }

Real log_density_at(const Univariate& distribution, Real y, const Real* parameters) {
  const Real inside = distribution.log_density(y, parameters);
  if (!distribution.support) return inside;
  const OutcomeRange support = distribution.support(parameters);
  return select(is_below(y, support.lower) || is_above(y, support.upper), negative_infinity, inside);
}

Real log_tail_at(const Univariate& distribution, Tail tail, Real y, const Real* parameters) {
  const OutcomeRange support = distribution.support
                                   ? distribution.support(parameters)
                                   : OutcomeRange{distribution.outcome.lower, distribution.outcome.upper};
  const Real before = is_discrete(distribution) ? is_below(y, support.lower) : is_at_most(y, support.lower);
  const Real after = is_at_least(y, support.upper);
  const Real of_before = tail == Tail::lower ? negative_infinity : 0;
  const Real of_after = tail == Tail::lower ? 0 : negative_infinity;
  const Real inside =
      is_certain(before) || is_certain(after) ? 0 : distribution.log_tail(tail, y, parameters);
  return select(before, of_before, select(after, of_after, inside));
}

// The terms `formula(y, parameters)` of the rows, or their total where they are traced as one.
template <class Function>
std::vector<Real> row_terms(const Univariate& distribution, std::span<const Value> arguments,
                            const Domain& outcome, Function formula) {
  const auto each_row = [&](std::span<const Value> x) {
    const Rows rows(distribution, x.data(), x.subspan(1));
    require_domain({outcome_name, outcome}, x[0]);
    return rows.map([&](int i, const Real* parameters) { return formula(broadcast(x[0], i), parameters); });
  };
  if (!std::ranges::all_of(arguments, is_short)) {
    if (const auto total = sum_rows(arguments, [&](auto row) { return each_row(row)[0]; })) return {*total};
  }
  return each_row(arguments);
}

Real log_tail(const Univariate& distribution, Tail tail, std::span<const Value> arguments) {
  return sum(row_terms(distribution, arguments, domains::number, [&](Real y, const Real* parameters) {
    return log_tail_at(distribution, tail, y, parameters);
  }));
}

std::string vectorised_type(const Domain& domain) { return domain.kind == Kind::integer ? "ints" : "reals"; }

std::string parameter_types(const Univariate& distribution) {
  std::string types;
  for (const Parameter& parameter : distribution.parameters) {
    types += (types.empty() ? "" : ", ") + vectorised_type(parameter.domain);
  }
  return types;
}

bool is_vectorised(const Type& type, const Domain& domain) {
  if (type.kind == Kind::integer) return type.array_rank <= 1;
  if (domain.kind == Kind::integer) return false;
  if (type.kind == Kind::real) return type.array_rank <= 1;
  return (type.kind == Kind::vector || type.kind == Kind::row_vector) && type.array_rank == 0;
}

std::optional<Type> draw_type(const Univariate& distribution, std::span<const Type> arguments) {
  if (arguments.size() != distribution.parameters.size()) return std::nullopt;
  Type result{distribution.outcome.kind};
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    if (!is_vectorised(arguments[k], distribution.parameters[k].domain)) return std::nullopt;
    if (!arguments[k].is_scalar()) result.array_rank = 1;
  }
  return result;
}

void add_univariate(Library& library, const Univariate& distribution) {
  const std::string name(distribution.name);
  const std::string types = parameter_types(distribution);
  const std::string signature =
      "real(" + vectorised_type(distribution.outcome) + (types.empty() ? "" : ", ") + types + ")";
  library.add(name + (is_discrete(distribution) ? "_lpmf" : "_lpdf"), signature,
              [&distribution](Arguments x) { return log_density(distribution, x); });
  if (distribution.log_tail) {
    library.add(name + "_lcdf", signature,
                [&distribution](Arguments x) { return log_tail(distribution, Tail::lower, x); });
    library.add(name + "_lccdf", signature,
                [&distribution](Arguments x) { return log_tail(distribution, Tail::upper, x); });
    library.add(name + "_cdf", signature,
                [&distribution](Arguments x) { return exp(log_tail(distribution, Tail::lower, x)); });
  }
  if (!distribution.draw) return;
  library.add(
      name + "_rng", vectorised_type(distribution.outcome) + "(" + types + ")",
      [&distribution](std::span<const Type> arguments) { return draw_type(distribution, arguments); },
      [&distribution](Arguments x) {
        Variates random(x);
        return draw(distribution, x, random);
      });
}

}  // namespace

const Univariates& univariates() {
  static const Univariates all = [] {
    Univariates result;
    for (const auto family :
         {real_line_distributions, positive_distributions, bounded_distributions, count_distributions}) {
      for (Univariate& distribution : family()) result.push_back(std::move(distribution));
    }
    return result;
  }();
  return all;
}

const Univariate& univariate(std::string_view name) {
  const auto found = std::ranges::find(univariates(), name, &Univariate::name);
  return univariates().at(found - univariates().begin());
}

void add_univariates(Library& library) {
  for (const Univariate& distribution : univariates()) add_univariate(library, distribution);
}

Real log_density(const Univariate& distribution, std::span<const Value> arguments) {
  std::vector<Real> terms =
      row_terms(distribution, arguments, distribution.outcome,
                [&](Real y, const Real* parameters) { return log_density_at(distribution, y, parameters); });
  if (distribution.common_term) {
    const std::vector<Real> common =
        row_terms(distribution, arguments, distribution.outcome, std::cref(distribution.common_term));
    terms.insert(terms.end(), common.begin(), common.end());
  }
  return sum(terms);
}

Value draw(const Univariate& distribution, std::span<const Value> parameters, Variates& random) {
  const Rows rows(distribution, nullptr, parameters);
  std::vector<Real> draws = rows.map([&](int, const Real* row) { return distribution.draw(random, row); });
  if (is_discrete(distribution) && distribution.outcome.upper == positive_infinity) {
    for (const Real count : draws) require_int_range("the draw", count);
  }
  if (rows.is_scalar()) return {draws[0], distribution.outcome.kind};
  const int size = static_cast<int>(draws.size());
  return {distribution.outcome.kind, {size}, std::move(draws)};
}

Real from_log_hazard(Tail wanted, Tail given, Real log_hazard) {
  constexpr double rounds_to_hazard = -40;
  if (wanted == given) return -exp(log_hazard);
  return select(log_hazard < rounds_to_hazard, log_hazard, log1m_exp(-exp(log_hazard)));
}

Real standardise(Real y, Real location, Real scale) {
  const auto log_scale = argument_of("exp", scale);
  return (y - location) * (log_scale ? exp(-*log_scale) : inv(scale));
}

Real log_chance(Real p) {
  const auto odds = argument_of("inv_logit", p);
  return odds ? *odds - log1p_exp(*odds) : log(p);
}

Real log_no_chance(Real p) {
  const auto odds = argument_of("inv_logit", p);
  return odds ? -log1p_exp(*odds) : log1m(p);
}

Real log_odds(Real p) {
  const auto odds = argument_of("inv_logit", p);
  return odds ? *odds : logit(p);
}

Real weighted_log(Real weight, Real log_value) {
  const bool is_safe = log_value.is_known() && is_finite(log_value).value() != 0;
  return is_safe ? weight * log_value : times_or_zero(weight, log_value);
}

}  // namespace warpfrog
