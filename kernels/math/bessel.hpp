// Bessel functions, and the von Mises distribution function that they normalise.
#pragma once

#include "kernels/math/dual.hpp"
#include "kernels/math/quadrature.hpp"

#ifndef __CUDACC__
extern "C" double jn(int, double) noexcept;
extern "C" double yn(int, double) noexcept;
#endif

namespace warpfrog::math {

// These two take time in proportion to the order.
WF_OUTLINE double bessel_j(double order, double x) {
  return abs(order) < max_terms ? ::jn(static_cast<int>(order), x) : not_a_number();
}

WF_OUTLINE double bessel_y(double order, double x) {
  if (!(abs(order) < max_terms)) return not_a_number();
  const int n = static_cast<int>(abs(order));
  return order < 0 && n % 2 == 1 ? -::yn(n, x) : ::yn(n, x);
}

// log I_v(x) - x: DLMF 10.40.1 for large x, and otherwise 10.25.2, summed outwards from its largest term.
template <class Number>
WF_OUTLINE Number log_scaled_bessel_series(Number v, double x) {
  const double order = value_of(v);
  if (x == 0) return times_or_zero(order, -infinity());
  if (x > 30 && x > order * order) {
    const auto ratio = [&](double k) { return ((k + 0.5) * (k + 0.5) - v * v) / (2 * x * (k + 1)); };
    return log(sum_series<Number>(ratio)) - 0.5 * log(x) - half_log_two_pi;
  }
  const double peak = floor(0.5 * (sqrt(order * order + x * x) - order));
  const double quarter = 0.25 * x * x;
  const auto rising = [&](double k) { return quarter / ((peak + k + 1) * (peak + k + 1 + v)); };
  const auto falling = [&](double k) { return (peak - k) * (peak - k + v) / quarter; };
  const Number total =
      sum_series<Number>(rising) + (peak > 0 ? sum_series<Number>(falling) - 1.0 : Number(0));
  return (2 * peak + v) * log(0.5 * x) - log_gamma(peak + 1) - log_gamma(peak + 1 + v) - x + log(total);
}

WF_OUTLINE double log_scaled_bessel_i(double v, double x) { return log_scaled_bessel_series(v, x); }

WF_OUTLINE double log_scaled_bessel_i_by_order(double v, double x) {
  return log_scaled_bessel_series(Dual(v, 1), x).slope;
}

// The order must be a whole number.
WF_OUTLINE double bessel_i(double order, double x) {
  const double size = exp(log_scaled_bessel_i(abs(order), abs(x)) + abs(x));
  return x < 0 && floor(0.5 * order) != 0.5 * order ? -size : size;
}

// The trapezoid rule converges geometrically on DLMF 10.32.9, given a step that resolves its peak.
WF_OUTLINE double bessel_k(double order, double x) {
  if (!(x > 0)) return x == 0 ? infinity() : not_a_number();
  if (x == infinity()) return 0;
  const double v = abs(order);
  const double step = 0.2 / sqrt(1 + (v + x) / 8);
  double total = 0.5 * exp(-x);
  WF_NO_UNROLL
  for (int k = 1; k < max_terms; ++k) {
    const double t = k * step;
    const double decay = x * WF_LIBM(cosh)(t);
    const double term = 0.5 * (exp(v * t - decay) + exp(-v * t - decay));
    total += term;
    if (decay > v && negligible(term, total)) return step * total;
  }
  return not_a_number();
}

// The log of the integral of exp(kappa (cos t - 1)) from `from` to pi.
template <class Number>
WF_OUTLINE Number log_von_mises_integral(Number kappa, double from) {
  const double drop = WF_LIBM(sin)(0.5 * from) * WF_LIBM(sin)(0.5 * from);
  const double to = 2 * WF_LIBM(asin)(sqrt(fmin(1.0, drop + 0.5 * negligible_log_ratio / value_of(kappa))));
  const auto integrand = [&](double u) {
    return exp(kappa * (-2 * WF_LIBM(sin)(0.5 * u) * WF_LIBM(sin)(0.5 * u + from)));
  };
  return log(integrate(integrand, to - from)) - 2 * drop * kappa;
}

// Returns the log CDF, for an angle within pi of the mean.
template <class Number>
WF_OUTLINE Number log_von_mises_share(Number kappa, double angle) {
  if (abs(angle) >= pi) return angle < 0 ? -infinity() : 0;
  const Number beyond =
      log_von_mises_integral(kappa, abs(angle)) - log_von_mises_integral(kappa, 0) - log_two;
  return angle < 0 ? beyond : log_complement(beyond);
}

WF_OUTLINE double log_von_mises_cdf(double kappa, double angle) { return log_von_mises_share(kappa, angle); }

WF_OUTLINE double log_von_mises_cdf_by_concentration(double kappa, double angle) {
  return log_von_mises_share(Dual(kappa, 1), angle).slope;
}

}  // namespace warpfrog::math
