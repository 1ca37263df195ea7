#include "models/library/scalar_math.hpp"

#include <numbers>
#include <optional>

#include "kernels/math/libm.hpp"
#include "models/graph/primitive.hpp"

namespace warpfrog {
namespace {

using Form = Primitive::Form;
using Partial = Real (*)(int, const Real*, Real);

constexpr std::string_view libm_header = "kernels/math/libm.hpp";
// Costs are in multiply-adds, for Primitive::cost.
constexpr int exp_cost = 20;
constexpr int libm_cost = 60;

template <double (*function)(double)>
constexpr Primitive unary(std::string_view code, Partial partial, Form form = Form::scalar_function,
                          int cost = libm_cost) {
  return {code, form, libm_header, cost, [](const double* x) { return function(x[0]); }, partial};
}

template <double (*function)(double, double)>
constexpr Primitive binary(std::string_view code, Partial partial, Form form = Form::scalar_function,
                           int cost = libm_cost) {
  return {code, form, libm_header, cost, [](const double* x) { return function(x[0], x[1]); }, partial};
}

constexpr Primitive discarding(Primitive primitive) {
  primitive.discards = true;
  return primitive;
}

Real pow_partial(int i, const Real* x, Real result) {
  if (i == 1) return times_or_zero(result, log(x[0]));
  return select(x[0] == 0, x[1] == 1, x[1] * result / x[0]);
}

std::optional<Real> pow_by_literal(Real x, double exponent) {
  if (exponent == 0) return 1;
  if (exponent == 0.5) return sqrt(x);
  if (exponent == 1) return x;
  if (exponent < 0) {
    const auto denominator = pow_by_literal(x, -exponent);
    return denominator ? std::optional(inv(*denominator)) : std::nullopt;
  }
  constexpr double largest_product = 16;
  if (!(exponent <= largest_product) || math::floor(exponent) != exponent) return std::nullopt;
  const Real even = square(*pow_by_literal(x, math::floor(exponent / 2)));
  return math::fmod(exponent, 2) == 0 ? even : even * x;
}

Real share_of(int i, const Real* x, Real /*result*/);

// The derivatives of a share, which second derivatives need.
template <int own>
Real share_partial(int i, const Real* x, Real result) {
  const Real both = result * share_of(1 - own, x, result);
  return i == own ? both : -both;
}

Real share_of(int i, const Real* x, Real /*result*/) {
  static constexpr auto first =
      binary<math::first_share<double>>("first_share", share_partial<0>, Form::lane_function, 5);
  static constexpr auto second =
      binary<math::second_share<double>>("second_share", share_partial<1>, Form::lane_function, 5);
  return apply(i == 0 ? first : second, {x[0], x[1]});
}

Real reduce(std::span<const Real> terms, Real empty, Real (*combine)(Real, Real)) {
  if (terms.size() <= 1) return terms.empty() ? empty : terms[0];
  const std::size_t half = terms.size() / 2;
  const Real left = reduce(terms.first(half), empty, combine);
  return combine(left, reduce(terms.subspan(half), empty, combine));
}

}  // namespace

Real is_nan(Real x) { return !(x <= positive_infinity); }
Real is_inf(Real x) { return abs(x) == positive_infinity; }
Real is_finite(Real x) { return abs(x) < positive_infinity; }

Real ceil(Real x) { return -floor(-x); }

Real round(Real x) {
  static constexpr auto primitive = unary<math::round>("round", nullptr);
  return apply(primitive, {x});
}

Real trunc(Real x) {
  static constexpr auto primitive = unary<math::trunc<double>>("trunc", nullptr, Form::lane_function, 3);
  return apply(primitive, {x});
}

Real fmod(Real a, Real b) {
  static constexpr auto primitive = binary<math::fmod>(
      "fmod", [](int i, const Real* x, Real result) { return i == 0 ? 1 : -round((x[0] - result) / x[1]); });
  return apply(primitive, {a, b});
}

Real pow(Real base, Real exponent) {
  if (base.is_known() && base.value() > 0 && !exponent.is_known()) return exp(exponent * log(base));
  if (exponent.is_literal() && !base.is_known()) {
    if (const auto result = pow_by_literal(base, exponent.value())) return *result;
  }
  if (base.is_known() && exponent.is_known()) return exact_pow(base, exponent);
  static constexpr auto primitive =
      binary<math::pow<double>>("pow", pow_partial, Form::lane_function, 2 * exp_cost);
  return apply(primitive, {base, exponent});
}

Real exact_pow(Real base, Real exponent) {
  static constexpr auto primitive = binary<math::exact_pow>("exact_pow", pow_partial);
  return apply(primitive, {base, exponent});
}

Real hypot(Real a, Real b) {
  static constexpr auto primitive =
      binary<math::hypot>("hypot", [](int i, const Real* x, Real result) { return x[i] / result; });
  return apply(primitive, {a, b});
}

Real atan2(Real y, Real x) {
  static constexpr auto primitive = binary<math::atan2>("atan2", [](int i, const Real* point, Real) {
    return (i == 0 ? point[1] : -point[0]) * inv(square(point[0]) + square(point[1]));
  });
  return apply(primitive, {y, x});
}

// Defines the function of a Real that has the same name in the C library. `derivative` may use x and result.
#define WF_LIBM_FUNCTION(name, derivative)                                                     \
  Real name(Real operand) {                                                                    \
    static constexpr auto primitive =                                                          \
        unary<math::name>(#name, [](int, const Real* operands, [[maybe_unused]] Real result) { \
          [[maybe_unused]] const Real x = operands[0];                                         \
          return derivative;                                                                   \
        });                                                                                    \
    return apply(primitive, {operand});                                                        \
  }

WF_LIBM_FUNCTION(cbrt, inv(3 * square(result)))
WF_LIBM_FUNCTION(log2, std::numbers::log2e / x)
WF_LIBM_FUNCTION(log10, std::numbers::log10e / x)
WF_LIBM_FUNCTION(sin, cos(x))
WF_LIBM_FUNCTION(cos, -sin(x))
WF_LIBM_FUNCTION(tan, 1 + square(result))
WF_LIBM_FUNCTION(asin, inv(sqrt((1 - x) * (1 + x))))
WF_LIBM_FUNCTION(acos, -inv(sqrt((1 - x) * (1 + x))))
WF_LIBM_FUNCTION(atan, inv(1 + square(x)))
WF_LIBM_FUNCTION(sinh, cosh(x))
WF_LIBM_FUNCTION(cosh, sinh(x))
WF_LIBM_FUNCTION(asinh, inv(hypot(x, 1)))
WF_LIBM_FUNCTION(acosh, inv(sqrt(x - 1) * sqrt(x + 1)))
WF_LIBM_FUNCTION(atanh, inv((1 - x) * (1 + x)))

Real tanh(Real x) {
  static constexpr auto primitive = unary<math::tanh<double>>(
      "tanh", [](int, const Real*, Real result) { return 1 - square(result); }, Form::lane_function,
      exp_cost);
  return apply(primitive, {x});
}

Real log1m(Real x) { return log1p(-x); }
Real multiply_log(Real a, Real b) { return times_or_zero(a, log(b)); }
Real logit(Real p) { return log(p / (1 - p)); }
Real log_inv_logit(Real x) { return -log1p_exp(-x); }
Real log1m_inv_logit(Real x) { return -log1p_exp(x); }
Real log_inv_logit_diff(Real a, Real b) { return log_inv_logit(a) + log1m_inv_logit(b) + log1m_exp(b - a); }

Real log1m_exp(Real x) {
  static constexpr auto primitive = unary<math::log1m_exp<double>>(
      "log1m_exp", [](int, const Real* operands, Real) { return -inv(expm1(-operands[0])); },
      Form::lane_function, 4 * exp_cost);
  return apply(primitive, {x});
}

Real log_diff_exp(Real a, Real b) {
  // Where both are minus infinity their difference would be NaN.
  return a + log1m_exp(b - fmax(a, std::numeric_limits<double>::lowest()));
}

Real log_sum_exp(Real a, Real b) {
  if (a.is_literal(negative_infinity)) return b;
  if (b.is_literal(negative_infinity)) return a;
  static constexpr auto primitive = discarding(
      binary<math::log_sum_exp<double>>("log_sum_exp", share_of, Form::lane_function, 2 * exp_cost));
  return apply(primitive, {a, b});
}

Real log_sum_exp(std::span<const Real> terms) {
  if (terms.size() <= 2) return reduce(terms, negative_infinity, log_sum_exp);
  // The sum is at least 1 unless every term is minus infinity. The floor keeps the gradient finite then.
  static constexpr auto log_of_sum = discarding(unary<math::log>(
      "log", [](int, const Real* x, Real) { return inv(fmax(x[0], 0.5)); }, Form::lane_function, exp_cost));
  const Real shift = exponent_shift(terms);
  std::vector<Real> scaled;
  scaled.reserve(terms.size());
  for (const Real term : terms) scaled.push_back(exp(term - shift));
  return shift + apply(log_of_sum, {sum(scaled)});
}

Real log_mix(Real weight, Real first, Real second) {
  const Real weighted_first = log(weight) + first;
  return log_sum_exp(weighted_first, log1m(weight) + second);
}

Real exponent_shift(std::span<const Real> terms) {
  static constexpr auto primitive =
      unary<math::finite_or_zero<double>>("finite_or_zero", nullptr, Form::lane_function, 2);
  return apply(primitive, {maximum(terms)});
}

Real maximum(std::span<const Real> terms) { return reduce(terms, negative_infinity, fmax); }
Real minimum(std::span<const Real> terms) { return reduce(terms, positive_infinity, fmin); }
Real product(std::span<const Real> terms) { return reduce(terms, 1, operator*); }
Real dot_self(std::span<const Real> x) { return dot(x, x); }

std::vector<Real> cumulative_sum(std::span<const Real> x) {
  std::vector<Real> result(x.begin(), x.end());
  for (std::size_t i = 1; i < x.size(); ++i) result[i] = result[i - 1] + x[i];
  return result;
}

}  // namespace warpfrog
