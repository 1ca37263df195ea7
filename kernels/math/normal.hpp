// The standard normal distribution function and its inverse, exact far into the tails.
#pragma once

#include "kernels/math/elementary.hpp"
#include "kernels/math/outline.hpp"

namespace warpfrog::math {

constexpr double sqrt_half = 0.70710678118654752440;

WF_INLINE double erf(double x) { return WF_LIBM(erf)(x); }
WF_INLINE double erfc(double x) { return WF_LIBM(erfc)(x); }
WF_INLINE double normal_pdf(double z) { return exp(-0.5 * z * z - half_log_two_pi); }
WF_INLINE double normal_cdf(double z) { return 0.5 * erfc(-sqrt_half * z); }

constexpr double far_normal_tail = -20;

// The density over the CDF, which is the slope of the log CDF. Far out it is Laplace's continued fraction.
WF_OUTLINE double inverse_mills_ratio(double z) {
  if (z > far_normal_tail) return normal_pdf(z) / normal_cdf(z);
  double fraction = -z;
  for (int k = 10; k > 0; --k) fraction = k / fraction - z;
  return fraction;
}

WF_OUTLINE double log_normal_cdf(double z) {
  if (z > 0) return log1p(-normal_cdf(-z));
  if (z > far_normal_tail) return log(normal_cdf(z));
  return -0.5 * z * z - half_log_two_pi - log(inverse_mills_ratio(z));
}

// For p up to a half: Abramowitz and Stegun's 26.2.22, then Halley's method on the log CDF.
WF_OUTLINE double lower_normal_quantile(double log_p) {
  const double t = sqrt(-2 * log_p);
  if (t > 1e10) return -t;
  double z = (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t)) - t;
  WF_KEEP_LOOP
  for (int i = 0; i < 2; ++i) {
    const double slope = inverse_mills_ratio(z);
    const double step = (log_normal_cdf(z) - log_p) / slope;
    z -= step / (1 + 0.5 * step * (z + slope));
  }
  return z;
}

WF_OUTLINE double normal_log_quantile(double log_p) {
  return log_p < -log_two ? lower_normal_quantile(log_p) : -lower_normal_quantile(log(-expm1(log_p)));
}

WF_OUTLINE double normal_quantile(double p) {
  if (p == 0.5) return 0;
  const double z = p < 0.5 ? lower_normal_quantile(log(p)) : -lower_normal_quantile(log(1 - p));
  // Near the median the logarithm has lost the relative accuracy that one step on erf restores.
  return abs(z) < 0.1 ? z - (0.5 * erf(sqrt_half * z) - (p - 0.5)) / normal_pdf(z) : z;
}

}  // namespace warpfrog::math
