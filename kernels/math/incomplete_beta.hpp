// The logarithm of the regularised incomplete beta function I_x(a, b). It takes t = logit(x), which keeps
// both x and 1 - x exact, and the upper tail is the same function of (b, a, -t).
#pragma once

#include "kernels/math/dual.hpp"

namespace warpfrog::math {

// log(x^a y^b / B(a, b)), where y = 1 - x. Near its peak the large terms are cancelled by hand.
template <class Number>
WF_OUTLINE Number log_beta_weight(Number a, Number b, Number t) {
  const Number log_x = -log1p_exp(-t);
  const Number log_y = -log1p_exp(t);
  const Number deficit = a * exp(log_y) - b * exp(log_x);
  const double smaller = fmin(value_of(a), value_of(b));
  if (smaller < stirling_start || abs(value_of(deficit)) > 0.5 * smaller) {
    return a * log_x + b * log_y - log_beta(a, b);
  }
  return a * log1p(-deficit / a) + b * log1p(deficit / b) + 0.5 * log(a * (b / (a + b))) - half_log_two_pi +
         stirling_error(1.0 / (a + b)) - stirling_error(1.0 / a) - stirling_error(1.0 / b);
}

// This is for x below about the mean. It uses the even part of DLMF 8.17.22, arranged as by DiDonato and
// Morris (1992) so that nothing cancels when one shape is huge.
template <class Number>
WF_OUTLINE Number log_beta_below_mean(Number a, Number b, Number t) {
  const Number x = exp(-log1p_exp(-t));
  const Number offset = a * exp(-log1p_exp(t)) - b * x + 1.0;
  const auto numerator = [&](double m) {
    const Number scaled = x / (a + (2 * m - 1));
    return (a + (m - 1)) * scaled * ((a + b + (m - 1)) * scaled) * m * (b - m);
  };
  const auto denominator = [&](double m) {
    const Number last = (a + m) / (a + (2 * m + 1)) * (offset + m * (2.0 - x));
    return m == 0 ? last : m + m * (b - m) * x / (a + (2 * m - 1)) + last;
  };
  return log_beta_weight(a, b, t) - log(continued_fraction<Number>(numerator, denominator));
}

template <class Number>
WF_OUTLINE Number log_incomplete_beta(Number a, Number b, Number t) {
  if (!(value_of(a) > 0 && value_of(b) > 0)) return not_a_number();
  if (abs(value_of(t)) == infinity()) return fmin(value_of(t), 0.0);
  if (value_of(t) < log((value_of(a) + 1) / (value_of(b) + 1))) return log_beta_below_mean(a, b, t);
  return log_complement(log_beta_below_mean(b, a, -t));
}

WF_OUTLINE double log_beta_cdf(double a, double b, double t) { return log_incomplete_beta(a, b, t); }

WF_OUTLINE double log_beta_cdf_by_shape(double a, double b, double t, double by) {
  return log_incomplete_beta(argument(a, 0, by), argument(b, 1, by), Dual(t)).slope;
}

// The log density of t.
WF_OUTLINE double log_beta_density(double a, double b, double t) { return log_beta_weight(a, b, t); }

// The t at which I_x(a, b) is p. The log CDF is concave in t, so Newton's method converges from anywhere.
WF_OUTLINE double beta_logit_quantile(double a, double b, double p) {
  const bool mirrored = p > 0.5;
  const double target = log(mirrored ? 1 - p : p);
  const double first = mirrored ? b : a;
  const double second = mirrored ? a : b;
  double t = target > -infinity() ? log(first / second) : target;
  WF_NO_UNROLL
  for (int i = 0; i < 100 && t > -infinity(); ++i) {
    const double reached = log_beta_cdf(first, second, t);
    const double step = (target - reached) * exp(reached - log_beta_density(first, second, t));
    t += step;
    if (!(abs(step) > 1e-13 * (1 + abs(t)))) break;
  }
  return mirrored ? -t : t;
}

template <class Number>
WF_OUTLINE Number log_student_integral(Number nu, double z) {
  if (z == 0) return -log_two;
  const Number beyond = log_incomplete_beta(0.5 * nu, Number(0.5), log(nu) - 2 * log(abs(z))) - log_two;
  return z < 0 ? beyond : log_complement(beyond);
}

WF_OUTLINE double log_student_cdf(double nu, double z) { return log_student_integral(nu, z); }

WF_OUTLINE double log_student_cdf_by_degrees(double nu, double z) {
  return log_student_integral(Dual(nu, 1), z).slope;
}

}  // namespace warpfrog::math
