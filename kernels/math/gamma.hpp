// The log gamma function, its derivative and their differences, for a double or a vector of lanes.
// An argument below 8 moves up by 8, to where Stirling's series is exact to rounding.
#pragma once

#include "kernels/math/elementary.hpp"
#include "kernels/math/outline.hpp"

namespace warpfrog::math {

constexpr double stirling_start = 8;

template <class T>
WF_INLINE T stirling_shift(T x) {
  return select(x < stirling_start, splat<T>(stirling_start), T{});
}

// The factor by which the shift multiplies gamma(x): x (x + 1) ... (x + 7), paired from the two ends.
template <class T>
WF_INLINE T shift_factor(T x) {
  const T u = x * (x + 7.0);
  return select(x < stirling_start, u * (u + 6.0) * ((u + 10.0) * (u + 12.0)), splat<T>(1));
}

template <class T>
WF_INLINE T shift_factor_slope(T x) {
  const T u = x * (x + 7.0);
  return select(x < stirling_start, (2.0 * x + 7.0) * (720.0 + u * (504.0 + u * (84.0 + u * 4.0))), T{});
}

// log gamma(x) less Stirling's approximation, given 1 / x.
template <class T>
WF_INLINE T stirling_error(T inverse) {
  const T s = inverse * inverse;
  const T last = 1.0 / 1188 + s * (-691.0 / 360360 + s * (1.0 / 156));
  return inverse * (1.0 / 12 + s * (-1.0 / 360 + s * (1.0 / 1260 + s * (-1.0 / 1680 + s * last))));
}

// log x less digamma(x), given 1 / x.
template <class T>
WF_INLINE T digamma_deficit(T inverse) {
  const T s = inverse * inverse;
  const T last = 1.0 / 132 + s * (-691.0 / 32760 + s * (1.0 / 12 + s * (-3617.0 / 8160)));
  return 0.5 * inverse + s * (1.0 / 12 + s * (-1.0 / 120 + s * (1.0 / 252 + s * (-1.0 / 240 + s * last))));
}

template <class T>
WF_INLINE T log_gamma_of_positive(T x) {
  const T z = x + stirling_shift(x);
  const T shifted = (z - 0.5) * (log(z) - 1.0) + (half_log_two_pi - 0.5) + stirling_error(1.0 / z);
  return select(x == 1.0 || x == 2.0, T{}, shifted - log(shift_factor(x)));
}

template <class T>
WF_INLINE T digamma_of_positive(T x) {
  const T z = x + stirling_shift(x);
  return log(z) - digamma_deficit(1.0 / z) - shift_factor_slope(x) / shift_factor(x);
}

// pi x, less the nearest multiple of pi.
WF_INLINE double reduced_angle(double x) { return pi * (x - floor(x + 0.5)); }

WF_OUTLINE double reflected_log_gamma(double x) {
  return log(pi / abs(WF_LIBM(sin)(reduced_angle(x)))) - log_gamma_of_positive(1 - x);
}

WF_OUTLINE double reflected_digamma(double x) {
  if (x == floor(x)) return not_a_number();
  return digamma_of_positive(1 - x) - pi / WF_LIBM(tan)(reduced_angle(x));
}

template <class T>
WF_INLINE T log_gamma(T x) {
  const T result = log_gamma_of_positive(x);
  return any(x <= 0.0) ? select(x <= 0.0, each_lane(reflected_log_gamma, x), result) : result;
}

template <class T>
WF_INLINE T digamma(T x) {
  const T result = digamma_of_positive(x);
  return any(x <= 0.0) ? select(x <= 0.0, each_lane(reflected_digamma, x), result) : result;
}

// log gamma(x + n) - log gamma(x) for positive arguments, with no cancellation however large x is.
template <class T>
WF_INLINE T log_rising(T x, T n) {
  const T from = x + stirling_shift(x);
  const T steps = n + (stirling_shift(x + n) - stirling_shift(x));
  const T to = from + steps;
  const T inverse = 1.0 / from;
  return (from - 0.5) * log1p(steps * inverse) + steps * (log(to) - 1.0) +
         (stirling_error(1.0 / to) - stirling_error(inverse)) + log(shift_factor(x) / shift_factor(x + n));
}

// The derivative of `log_rising` by x.
template <class T>
WF_INLINE T digamma_difference(T x, T n) {
  const T from = x + stirling_shift(x);
  const T steps = n + (stirling_shift(x + n) - stirling_shift(x));
  const T inverse = 1.0 / from;
  return log1p(steps * inverse) + (digamma_deficit(inverse) - digamma_deficit(1.0 / (from + steps))) +
         (shift_factor_slope(x) / shift_factor(x) - shift_factor_slope(x + n) / shift_factor(x + n));
}

template <class T>
WF_INLINE T log_beta(T a, T b) {
  const T smaller = select(a < b, a, b);
  return log_gamma_of_positive(smaller) - log_rising(select(a < b, b, a), smaller);
}

WF_INLINE double gamma_function(double x) { return WF_LIBM(tgamma)(x); }

}  // namespace warpfrog::math
