// The C library's functions of one double, and branch-free forms of those that models call most.
#pragma once

#include "kernels/math/elementary.hpp"

namespace warpfrog::math {

WF_INLINE double round(double x) { return WF_LIBM(round)(x); }
WF_INLINE double fmod(double a, double b) { return WF_LIBM(fmod)(a, b); }
WF_INLINE double exact_pow(double base, double exponent) { return WF_LIBM(pow)(base, exponent); }
WF_INLINE double cbrt(double x) { return WF_LIBM(cbrt)(x); }
WF_INLINE double hypot(double a, double b) { return WF_LIBM(hypot)(a, b); }
WF_INLINE double log2(double x) { return WF_LIBM(log2)(x); }
WF_INLINE double log10(double x) { return WF_LIBM(log10)(x); }
WF_INLINE double sin(double x) { return WF_LIBM(sin)(x); }
WF_INLINE double cos(double x) { return WF_LIBM(cos)(x); }
WF_INLINE double tan(double x) { return WF_LIBM(tan)(x); }
WF_INLINE double asin(double x) { return WF_LIBM(asin)(x); }
WF_INLINE double acos(double x) { return WF_LIBM(acos)(x); }
WF_INLINE double atan(double x) { return WF_LIBM(atan)(x); }
WF_INLINE double atan2(double y, double x) { return WF_LIBM(atan2)(y, x); }
WF_INLINE double sinh(double x) { return WF_LIBM(sinh)(x); }
WF_INLINE double cosh(double x) { return WF_LIBM(cosh)(x); }
WF_INLINE double asinh(double x) { return WF_LIBM(asinh)(x); }
WF_INLINE double acosh(double x) { return WF_LIBM(acosh)(x); }
WF_INLINE double atanh(double x) { return WF_LIBM(atanh)(x); }

template <class T>
WF_INLINE T trunc(T x) {
  return select(x < 0.0, -floor(-x), floor(x));
}

template <class T>
WF_INLINE T tanh(T x) {
  const T below_one = expm1(-2.0 * abs(x));
  return select(x < 0.0, below_one, -below_one) / (below_one + 2.0);
}

template <class T>
WF_INLINE T pow(T base, T exponent) {
  const T size = exp(times_or_zero(exponent, log(abs(base))));
  const T half = 0.5 * exponent;
  const T sign = select(floor(half) == half, splat<T>(1), splat<T>(-1));
  const T of_negative = select(floor(exponent) == exponent, sign * size, splat<T>(not_a_number()));
  return select(base < 0.0, of_negative, size);
}

// Mächler (2012), "Accurately computing log(1 - exp(-|a|))".
template <class T>
WF_INLINE T log1m_exp(T x) {
  return select(x > -log_two, log(-expm1(x)), log1p(-exp(x)));
}

template <class T>
WF_INLINE T finite_or_zero(T x) {
  return select(abs(x) < infinity(), x, T{});
}

// exp(-|a - b|), and 1 for equal infinities. The next three functions share it once they are inlined.
template <class T>
WF_INLINE T smaller_over_larger(T a, T b) {
  return exp(select(a == b, T{}, -abs(a - b)));
}

template <class T>
WF_INLINE T log_sum_exp(T a, T b) {
  return select(a > b, a, b) + log1p_of_fraction(smaller_over_larger(a, b));
}

// The derivatives of `log_sum_exp`.
template <class T>
WF_INLINE T first_share(T a, T b) {
  const T ratio = smaller_over_larger(a, b);
  return select(a > b, splat<T>(1), ratio) * (1.0 / (1.0 + ratio));
}

template <class T>
WF_INLINE T second_share(T a, T b) {
  const T ratio = smaller_over_larger(a, b);
  return select(a > b, ratio, splat<T>(1)) * (1.0 / (1.0 + ratio));
}

}  // namespace warpfrog::math
