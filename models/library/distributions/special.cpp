#include "models/library/distributions/special.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "kernels/math/bessel.hpp"
#include "kernels/math/factorial.hpp"
#include "kernels/math/hypergeometric.hpp"
#include "kernels/math/incomplete_beta.hpp"
#include "kernels/math/incomplete_gamma.hpp"
#include "kernels/math/lambert.hpp"
#include "kernels/math/owens_t.hpp"
#include "models/library/distributions/kernel_call.hpp"
#include "models/library/scalar_math.hpp"

namespace warpfrog {
namespace {

constexpr std::string_view gamma_header = "kernels/math/gamma.hpp";
constexpr std::string_view factorial_header = "kernels/math/factorial.hpp";
constexpr std::string_view incomplete_gamma_header = "kernels/math/incomplete_gamma.hpp";
constexpr std::string_view incomplete_beta_header = "kernels/math/incomplete_beta.hpp";
constexpr std::string_view normal_header = "kernels/math/normal.hpp";
constexpr std::string_view owens_t_header = "kernels/math/owens_t.hpp";
constexpr std::string_view bessel_header = "kernels/math/bessel.hpp";
constexpr std::string_view lambert_header = "kernels/math/lambert.hpp";
constexpr std::string_view hypergeometric_header = "kernels/math/hypergeometric.hpp";

// The cost of one call of each kind, in multiply-adds, for Primitive::cost.
constexpr int lanes_cost = 80;
constexpr int libm_cost = 150;
constexpr int series_cost = 2000;
constexpr int integral_cost = 30000;

constexpr double two_over_sqrt_pi = 1.12837916709551257390;

Real digamma_difference(Real from, Real steps) {
  constexpr auto partial = [](int i, const Real* x, Real) {
    return trigamma(x[0] + x[1]) - (i == 0 ? trigamma(x[0]) : 0);
  };
  return WF_CALL_LANES(digamma_difference, gamma_header, lanes_cost, partial, from, steps);
}

Real log_gamma_tail_partial(int i, const Real* x, Real result) {
  if (i == 0) {
    return WF_CALL_SCALAR(log_gamma_tail_by_shape, incomplete_gamma_header, series_cost, no_derivative, x[0],
                          x[1], x[2]);
  }
  const Real log_density =
      WF_CALL_SCALAR(log_gamma_density, incomplete_gamma_header, libm_cost, no_derivative, x[0], x[1]);
  return (1 - 2 * x[2]) * exp(log_density - result);
}

Real log_beta_cdf_partial(int i, const Real* x, Real result) {
  if (i < 2) {
    return WF_CALL_SCALAR(log_beta_cdf_by_shape, incomplete_beta_header, series_cost, no_derivative, x[0],
                          x[1], x[2], Real(i));
  }
  return exp(
      WF_CALL_SCALAR(log_beta_density, incomplete_beta_header, libm_cost, no_derivative, x[0], x[1], x[2]) -
      result);
}

// The derivative follows from the implicit function theorem.
Real beta_logit_quantile_partial(int i, const Real* x, Real result) {
  const std::array point{x[0], x[1], result};
  const Real log_p = log(x[2]);
  const Real push = i == 2 ? inv(x[2]) : -log_beta_cdf_partial(i, point.data(), log_p);
  return push / log_beta_cdf_partial(2, point.data(), log_p);
}

Real log_student_cdf_partial(int i, const Real* x, Real result) {
  if (i == 1) return exp(log_student_density(x[0], x[1]) - result);
  return WF_CALL_SCALAR(log_student_cdf_by_degrees, incomplete_beta_header, series_cost, no_derivative, x[0],
                        x[1]);
}

Real inverse_mills_ratio(Real z) {
  constexpr auto partial = [](int, const Real* x, Real result) { return -result * (x[0] + result); };
  return WF_CALL_LANES(inverse_mills_ratio, normal_header, lanes_cost, partial, z);
}

// The log of the derivative of Owen's T(h, a) by a.
Real log_owens_t_slope(Real h, Real a) {
  return -0.5 * square(h) * (1 + square(a)) - log1p(square(a)) - 2 * math::half_log_two_pi;
}

Real log_von_mises_cdf_partial(int i, const Real* x, Real result) {
  if (i == 1) return exp(log_von_mises_density(x[0], x[1]) - result);
  return WF_CALL_SCALAR(log_von_mises_cdf_by_concentration, bessel_header, integral_cost, no_derivative, x[0],
                        x[1]);
}

Real log_scaled_bessel_i_partial(int i, const Real* x, Real result) {
  if (i == 1) return expm1(log_scaled_bessel_i(x[0] + 1, x[1]) - result) + times_or_zero(x[0], inv(x[1]));
  return WF_CALL_SCALAR(log_scaled_bessel_i_by_order, bessel_header, series_cost, no_derivative, x[0], x[1]);
}

// The operands of the hypergeometric kernels are z, then the upper parameters, then the lower ones.
constexpr int first_upper = 1;
constexpr int first_lower = 5;
using SeriesOperands = std::array<Real, max_arity>;

#define WF_CALL_SERIES(name, partial, x)                                                                    \
  WF_CALL_SCALAR(name, hypergeometric_header, series_cost, partial, (x)[0], (x)[1], (x)[2], (x)[3], (x)[4], \
                 (x)[5], (x)[6], (x)[7])

Real hypergeometric_partial(int i, const Real* x, Real /*result*/) {
  SeriesOperands moved;
  std::copy_n(x, moved.size(), moved.begin());
  if (i > 0) {
    std::swap(moved[i], moved[i < first_lower ? first_upper : first_lower]);
    return i < first_lower ? WF_CALL_SERIES(hypergeometric_by_upper, no_derivative, moved)
                           : WF_CALL_SERIES(hypergeometric_by_lower, no_derivative, moved);
  }
  Real ratio = 1;
  for (int k = first_upper; k < max_arity; ++k) {
    ratio *= select(x[k] == positive_infinity, 1, k < first_lower ? x[k] : inv(x[k]));
    moved[k] += 1;
  }
  return times_or_zero(ratio, WF_CALL_SERIES(hypergeometric, hypergeometric_partial, moved));
}

Real log_ratio_sum_partial(int i, const Real* x, Real /*result*/) {
  return WF_CALL_SCALAR(log_ratio_sum_slope, hypergeometric_header, series_cost, no_derivative, x[0], x[1],
                        x[2], x[3], x[4], Real(i));
}

}  // namespace

Real lgamma(Real z) {
  constexpr auto partial = [](int, const Real* x, Real) { return digamma(x[0]); };
  return WF_CALL_LANES(log_gamma, gamma_header, lanes_cost, partial, z);
}

Real tgamma(Real z) {
  constexpr auto partial = [](int, const Real* x, Real result) { return result * digamma(x[0]); };
  return WF_CALL_SCALAR(gamma_function, gamma_header, libm_cost, partial, z);
}

Real digamma(Real z) {
  constexpr auto partial = [](int, const Real* x, Real) { return trigamma(x[0]); };
  return WF_CALL_LANES(digamma, gamma_header, lanes_cost, partial, z);
}

Real trigamma(Real z) {
  constexpr auto partial = [](int, const Real* x, Real) {
    return WF_CALL_SCALAR(tetragamma, factorial_header, series_cost, no_derivative, x[0]);
  };
  return WF_CALL_SCALAR(trigamma, factorial_header, series_cost, partial, z);
}

Real lbeta(Real a, Real b) {
  constexpr auto partial = [](int i, const Real* x, Real) { return -digamma_difference(x[i], x[1 - i]); };
  return WF_CALL_LANES(log_beta, gamma_header, 2 * lanes_cost, partial, a, b);
}

Real lchoose(Real n, Real k) {
  const Real fewer = fmin(k, n - k);
  return log_rising(n - fewer + 1, fewer) - lgamma(fewer + 1);
}

Real lmgamma(Real dimension, Real z) {
  std::vector<Real> terms{0.25 * dimension * (dimension - 1) * math::log(math::pi)};
  for (int j = 0; j < dimension.value(); ++j) terms.push_back(lgamma(z - Real::data(0.5 * j)));
  return sum(terms);
}

Real log_rising(Real from, Real steps) {
  constexpr auto partial = [](int i, const Real* x, Real) {
    return i == 0 ? digamma_difference(x[0], x[1]) : digamma(x[0] + x[1]);
  };
  return WF_CALL_LANES(log_rising, gamma_header, 2 * lanes_cost, partial, from, steps);
}

Real rising_factorial(Real from, Real steps) {
  constexpr auto partial = [](int i, const Real* x, Real) {
    return i == 1 ? 0
                  : WF_CALL_SCALAR(rising_factorial_slope, factorial_header, libm_cost, no_derivative, x[0],
                                   x[1]);
  };
  return WF_CALL_SCALAR(rising_factorial, factorial_header, libm_cost, partial, from, steps);
}

Real log_gamma_tail(Tail tail, Real shape, Real x) {
  return WF_CALL_SCALAR(log_gamma_tail, incomplete_gamma_header, series_cost, log_gamma_tail_partial, shape,
                        x, tail == Tail::upper ? 1.0 : 0.0);
}

Real log_beta_tail(Tail tail, Real a, Real b, Real logit_x) {
  if (tail == Tail::upper) std::swap(a, b);
  return WF_CALL_SCALAR(log_beta_cdf, incomplete_beta_header, series_cost, log_beta_cdf_partial, a, b,
                        mirrored(tail, logit_x));
}

Real beta_logit_quantile(Real a, Real b, Real p) {
  return WF_CALL_SCALAR(beta_logit_quantile, incomplete_beta_header, integral_cost,
                        beta_logit_quantile_partial, a, b, p);
}

Real erf(Real z) {
  constexpr auto partial = [](int, const Real* x, Real) { return two_over_sqrt_pi * exp(-square(x[0])); };
  return WF_CALL_SCALAR(erf, normal_header, libm_cost, partial, z);
}

Real erfc(Real z) {
  constexpr auto partial = [](int, const Real* x, Real) { return -two_over_sqrt_pi * exp(-square(x[0])); };
  return WF_CALL_SCALAR(erfc, normal_header, libm_cost, partial, z);
}

Real owens_t(Real h, Real a) {
  constexpr auto partial = [](int i, const Real* x, Real) {
    if (i == 1) return exp(log_owens_t_slope(x[0], x[1]));
    return -0.5 * exp(log_normal_density(x[0])) * erf(math::sqrt_half * x[0] * x[1]);
  };
  return WF_CALL_SCALAR(owens_t, owens_t_header, integral_cost, partial, h, a);
}

Real log_normal_density(Real z) { return -0.5 * square(z) - math::half_log_two_pi; }

Real log_normal_cdf(Real z) {
  constexpr auto partial = [](int, const Real* x, Real) { return inverse_mills_ratio(x[0]); };
  return WF_CALL_LANES(log_normal_cdf, normal_header, lanes_cost, partial, z);
}

Real normal_cdf(Real z) {
  constexpr auto partial = [](int, const Real* x, Real) { return exp(log_normal_density(x[0])); };
  return WF_CALL_LANES(normal_cdf, normal_header, lanes_cost, partial, z);
}

Real normal_quantile(Real p) {
  constexpr auto partial = [](int, const Real*, Real result) { return exp(-log_normal_density(result)); };
  return WF_CALL_SCALAR(normal_quantile, normal_header, 5 * libm_cost, partial, p);
}

Real normal_log_quantile(Real log_p) {
  constexpr auto partial = [](int, const Real*, Real result) { return inv(inverse_mills_ratio(result)); };
  return WF_CALL_SCALAR(normal_log_quantile, normal_header, 5 * libm_cost, partial, log_p);
}

Real log_skew_normal_density(Real z, Real shape) {
  return -0.5 * square(z) + log_normal_cdf(shape * z) + (math::log_two - math::half_log_two_pi);
}

Real log_skew_normal_cdf(Real z, Real shape) {
  constexpr auto partial = [](int i, const Real* x, Real result) {
    if (i == 0) return exp(log_skew_normal_density(x[0], x[1]) - result);
    return -2 * exp(log_owens_t_slope(x[0], x[1]) - result);
  };
  return WF_CALL_SCALAR(log_skew_normal_cdf, owens_t_header, integral_cost, partial, z, shape);
}

Real log_student_density(Real nu, Real z) {
  return (log_rising(0.5 * nu, 0.5) - 0.5 * log(math::pi * nu)) - 0.5 * (nu + 1) * log1p(square(z) * inv(nu));
}

Real log_student_cdf(Real nu, Real z) {
  return WF_CALL_SCALAR(log_student_cdf, incomplete_beta_header, series_cost, log_student_cdf_partial, nu, z);
}

Real log_von_mises_density(Real kappa, Real angle) {
  return -2 * kappa * square(sin(0.5 * angle)) - (log_scaled_bessel_i(0, kappa) + 2 * math::half_log_two_pi);
}

Real log_von_mises_cdf(Real kappa, Real angle) {
  return WF_CALL_SCALAR(log_von_mises_cdf, bessel_header, integral_cost, log_von_mises_cdf_partial, kappa,
                        angle);
}

Real bessel_j(Real order, Real z) {
  constexpr auto partial = [](int i, const Real* x, Real) {
    return 0.5 * i * (bessel_j(x[0] - 1, x[1]) - bessel_j(x[0] + 1, x[1]));
  };
  return WF_CALL_SCALAR(bessel_j, bessel_header, series_cost, partial, order, z);
}

Real bessel_y(Real order, Real z) {
  constexpr auto partial = [](int i, const Real* x, Real) {
    return 0.5 * i * (bessel_y(x[0] - 1, x[1]) - bessel_y(x[0] + 1, x[1]));
  };
  return WF_CALL_SCALAR(bessel_y, bessel_header, series_cost, partial, order, z);
}

Real bessel_i(Real order, Real z) {
  constexpr auto partial = [](int i, const Real* x, Real) {
    return 0.5 * i * (bessel_i(x[0] - 1, x[1]) + bessel_i(x[0] + 1, x[1]));
  };
  return WF_CALL_SCALAR(bessel_i, bessel_header, series_cost, partial, order, z);
}

Real bessel_k(Real order, Real z) {
  constexpr auto partial = [](int i, const Real* x, Real) {
    return -0.5 * i * (bessel_k(x[0] - 1, x[1]) + bessel_k(x[0] + 1, x[1]));
  };
  return WF_CALL_SCALAR(bessel_k, bessel_header, series_cost, partial, order, z);
}

Real log_scaled_bessel_i(Real order, Real x) {
  return WF_CALL_SCALAR(log_scaled_bessel_i, bessel_header, series_cost, log_scaled_bessel_i_partial, order,
                        x);
}

Real lambert_w(Real z, Real branch) {
  constexpr auto partial = [](int, const Real*, Real result) { return exp(-result) / (1 + result); };
  return WF_CALL_SCALAR(lambert_w, lambert_header, series_cost, partial, z, branch);
}

Real hypergeometric(std::span<const Real> upper, std::span<const Real> lower, Real z) {
  if (upper.size() > first_lower - first_upper || lower.size() > max_arity - first_lower) {
    throw UserError("a hypergeometric series with more than 4 upper or 3 lower parameters is not supported");
  }
  SeriesOperands operands;
  operands.fill(positive_infinity);
  operands[0] = z;
  std::copy(upper.begin(), upper.end(), operands.begin() + first_upper);
  std::copy(lower.begin(), lower.end(), operands.begin() + first_lower);
  return WF_CALL_SERIES(hypergeometric, hypergeometric_partial, operands);
}

Real log_ratio_sum(Real a, Real b, Real c, Real d, Real last) {
  return WF_CALL_SCALAR(log_ratio_sum, hypergeometric_header, series_cost, log_ratio_sum_partial, a, b, c, d,
                        last);
}

}  // namespace warpfrog
