// A distribution of one number is an entry of formulas over Real. Its vectorised `_lpdf` or `_lpmf`, `_cdf`,
// `_lcdf`, `_lccdf` and `_rng` functions, and their checks, follow from the entry.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "models/library/distributions/domain.hpp"
#include "models/library/distributions/special.hpp"
#include "models/library/distributions/variates.hpp"
#include "models/library/library.hpp"

namespace warpfrog {

// Holds a lambda that takes `Leading`, and then each parameter of the distribution as a Real of its own.
template <class Result, class... Leading>
class Formula {
 public:
  Formula() = default;

  template <class Lambda>
  Formula(Lambda lambda) {  // NOLINT(google-explicit-constructor)
    hold(+lambda);
  }

  explicit operator bool() const { return static_cast<bool>(call_); }
  Result operator()(Leading... leading, const Real* parameters) const {
    return call_(leading..., parameters);
  }

 private:
  template <class... Reals>
  void hold(Result (*function)(Leading..., Reals...)) {
    call_ = [function](Leading... leading, const Real* parameters) {
      return spread(function, leading..., parameters, std::index_sequence_for<Reals...>{});
    };
  }

  template <class Function, std::size_t... i>
  static Result spread(Function function, Leading... leading, [[maybe_unused]] const Real* parameters,
                       std::index_sequence<i...> /*indexes*/) {
    return function(leading..., parameters[i]...);
  }

  std::function<Result(Leading..., const Real*)> call_;
};

// A range of outcomes that includes both its ends.
struct OutcomeRange {
  Real lower;
  Real upper = positive_infinity;
};

struct Univariate {
  std::string_view name;
  // The density treats an outcome outside this domain as an error.
  Domain outcome;
  std::vector<Parameter> parameters;
  // Requirements that join several parameters.
  Formula<void> check;
  // Set this if the support is narrower than `outcome`. Outside it the log density is minus infinity.
  Formula<OutcomeRange> support;
  Formula<Real, Real> log_density;
  // A costly addition to the log density that many rows have in common. As a term of its own it is computed
  // once for each distinct row.
  Formula<Real, Real> common_term;
  // The log tail probability is only evaluated within the support. It and `draw` may be left out.
  Formula<Real, Tail, Real> log_tail;
  Formula<Real, Variates&> draw;
};

using Univariates = std::vector<Univariate>;

Univariates real_line_distributions();
Univariates positive_distributions();
Univariates bounded_distributions();
Univariates count_distributions();

// Returns the distributions of all four groups above.
const Univariates& univariates();
const Univariate& univariate(std::string_view name);

// The sum over the elements of `arguments`, which are the outcome and then the parameters.
Real log_density(const Univariate& distribution, std::span<const Value> arguments);
// Returns an array of draws if any parameter is a container.
Value draw(const Univariate& distribution, std::span<const Value> parameters, Variates& random);

// Element `row`, or the scalar that serves every row.
inline Real broadcast(const Value& x, int row) { return x.is_scalar() ? x.scalar() : x[row]; }

// Converts the log probability of the `given` tail into that of the `wanted` one.
inline Real from_tail(Tail wanted, Tail given, Real log_probability) {
  return wanted == given ? log_probability : log1m_exp(log_probability);
}

// Like `from_tail`, for a log probability of -exp(`log_hazard`), which would underflow too early.
Real from_log_hazard(Tail wanted, Tail given, Real log_hazard);

// (y - location) / scale, dividing once for the rows that share a scale.
Real standardise(Real y, Real location, Real scale);

// log(p), log(1 - p) and the log odds, taken from the log odds if p was computed from them.
Real log_chance(Real p);
Real log_no_chance(Real p);
Real log_odds(Real p);

// weight * log_value, which is 0 where the weight is, even for the log of 0.
Real weighted_log(Real weight, Real log_value);

}  // namespace warpfrog
