// Relatives of the gamma function that models seldom call.
#pragma once

#include "kernels/math/dual.hpp"

namespace warpfrog::math {

template <class Number>
WF_OUTLINE Number trigamma_of_positive(Number x) {
  Number total = 0;
  for (; value_of(x) < 20; x = x + 1.0) total = total + 1.0 / (x * x);
  const Number inverse = 1.0 / x;
  const Number s = inverse * inverse;
  const Number tail = s * (1.0 / 6 + s * (-1.0 / 30 + s * (1.0 / 42 + s * (-1.0 / 30 + s * (5.0 / 66)))));
  return total + inverse * (1.0 + 0.5 * inverse + tail);
}

WF_OUTLINE double trigamma(double x) {
  if (x > 0) return trigamma_of_positive(x);
  const double cosecant = pi / WF_LIBM(sin)(reduced_angle(x));
  return cosecant * cosecant - trigamma_of_positive(1 - x);
}

WF_OUTLINE double tetragamma(double x) {
  if (x > 0) return trigamma_of_positive(Dual(x, 1)).slope;
  const double cosecant = pi / WF_LIBM(sin)(reduced_angle(x));
  return trigamma_of_positive(Dual(1 - x, 1)).slope -
         2 * cosecant * cosecant * cosecant * WF_LIBM(cos)(reduced_angle(x));
}

// x (x + 1) ... (x + n - 1).
template <class Number>
WF_OUTLINE Number rising_product(Number x, double n) {
  constexpr int always_overflows = 1000;
  Number product = 1;
  for (int k = 0; k < n && k < always_overflows; ++k) product = product * (x + k);
  return product;
}

WF_OUTLINE double rising_factorial(double x, double n) {
  const bool has_zero_factor = x <= 0 && x == floor(x) && x + n > 0;
  return has_zero_factor ? 0 : rising_product(x, n);
}

WF_OUTLINE double rising_factorial_slope(double x, double n) { return rising_product(Dual(x, 1), n).slope; }

}  // namespace warpfrog::math
