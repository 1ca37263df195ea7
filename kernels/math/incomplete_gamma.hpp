// The logarithms of the regularised incomplete gamma functions P(a, x) and Q(a, x).
#pragma once

#include "kernels/math/dual.hpp"

namespace warpfrog::math {

// log(x^a e^-x / gamma(a)). Near its peak the large terms are cancelled by hand.
template <class Number>
WF_OUTLINE Number log_gamma_weight(Number a, double x) {
  const Number excess = (x - a) / a;
  if (value_of(a) < stirling_start || abs(value_of(excess)) > 0.5) return a * log(x) - x - log_gamma(a);
  return a * (log1p(excess) - excess) + 0.5 * log(a) - half_log_two_pi - stirling_error(1.0 / a);
}

// Uses DLMF 8.7.1 below the mean, and the even part of 8.9.2 above it.
template <class Number>
WF_OUTLINE Number log_incomplete_gamma(Number a, double x, bool upper) {
  if (!(value_of(a) > 0 && x >= 0)) return not_a_number();
  if (x == 0 || x == infinity()) return upper == (x == 0) ? 0 : -infinity();
  if (x < value_of(a) + 1) {
    const Number series = sum_series<Number>([&](double k) { return x / (a + (k + 1)); });
    const Number log_p = log_gamma_weight(a, x) + log(series / a);
    return upper ? log_complement(log_p) : log_p;
  }
  const Number fraction = continued_fraction<Number>([&](double k) { return k * (a - k); },
                                                     [&](double k) { return x - a + (2 * k + 1); });
  const Number log_q = log_gamma_weight(a, x) - log(fraction);
  return upper ? log_q : log_complement(log_q);
}

WF_OUTLINE double log_gamma_tail(double a, double x, double upper) {
  return log_incomplete_gamma(a, x, upper != 0);
}

WF_OUTLINE double log_gamma_tail_by_shape(double a, double x, double upper) {
  return log_incomplete_gamma(Dual(a, 1), x, upper != 0).slope;
}

WF_OUTLINE double log_gamma_density(double a, double x) {
  if (x == infinity()) return -x;
  return x == 0 ? times_or_zero(a - 1, -infinity()) : log_gamma_weight(a, x) - log(x);
}

}  // namespace warpfrog::math
