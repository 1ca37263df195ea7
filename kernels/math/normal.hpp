// The standard normal distribution function and its inverse, exact far into the tails.
#pragma once

#include "kernels/math/elementary.hpp"
#include "kernels/math/outline.hpp"
#include "kernels/math/polynomial.hpp"

namespace warpfrog::math {

constexpr double sqrt_half = 0.70710678118654752440;
constexpr double inverse_sqrt_two_pi = 0.39894228040143267794;

WF_INLINE double erf(double x) { return WF_LIBM(erf)(x); }
WF_INLINE double erfc(double x) { return WF_LIBM(erfc)(x); }

// Returns P(Z > x) exp(x^2 / 2) for x >= 0. Its product with x + 5 is a Chebyshev fit in (x - 5) / (x + 5),
// good to a few units in the last place. The functions below share it once they are inlined.
template <class T>
WF_INLINE T scaled_normal_tail(T x) {
  const T inverse = 1.0 / (x + 5.0);
  const T t = 1.0 - 10.0 * inverse;
  const T even = polynomial(t * t, 0.769193049750063, 0.49530561596998063, 0.16502036617018967,
                            0.02079506680331947, -0.0007978694284287862, -5.9375585163440916e-05,
                            1.6680843519640492e-05, -2.768861633372941e-06, 4.334561019475754e-07,
                            -6.740161179772032e-08, 9.268659037027118e-09, -7.842796363635921e-10);
  const T odd = polynomial(t * t, -0.6653825028900568, -0.31353315667128584, -0.06911863870695671,
                           -0.002993376760347635, 0.0005448989774454366, -4.976236467507681e-05,
                           3.979457180792049e-06, -3.337060350835977e-07, 3.87533092243584e-08,
                           -7.068045653980906e-09, 1.322102962781694e-09, -1.4191921893580604e-10);
  return select(x == 0.0, splat<T>(0.5), (even + t * odd) * inverse);
}

template <class T>
WF_INLINE T normal_pdf(T z) {
  return inverse_sqrt_two_pi * exp(-0.5 * z * z);
}

template <class T>
WF_INLINE T normal_cdf(T z) {
  const T tail = scaled_normal_tail(abs(z)) * exp(-0.5 * z * z);
  return select(z > 0.0, 1.0 - tail, tail);
}

// The density over the CDF, which is the slope of the log CDF.
template <class T>
WF_INLINE T inverse_mills_ratio(T z) {
  return select(z > 0.0, normal_pdf(z), splat<T>(inverse_sqrt_two_pi)) /
         select(z > 0.0, normal_cdf(z), scaled_normal_tail(abs(z)));
}

template <class T>
WF_INLINE T log_normal_cdf(T z) {
  const T scaled = scaled_normal_tail(abs(z));
  return select(z > 0.0, log1p(-scaled * exp(-0.5 * z * z)), log(scaled) - 0.5 * z * z);
}

// For p up to a half, starts from Abramowitz and Stegun's 26.2.22 and applies Halley's method to the log CDF.
WF_OUTLINE double lower_normal_quantile(double log_p) {
  const double t = sqrt(-2 * log_p);
  if (t > 1e10) return -t;
  double z = (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t)) - t;
  WF_NO_UNROLL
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
  // Near the median the logarithm loses relative accuracy, which one Newton step on erf restores.
  return abs(z) < 0.1 ? z - (0.5 * erf(sqrt_half * z) - (p - 0.5)) / normal_pdf(z) : z;
}

}  // namespace warpfrog::math
