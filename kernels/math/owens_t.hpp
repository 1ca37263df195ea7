// Owen's T function and the skew-normal distribution function, which integrate the same thing.
#pragma once

#include "kernels/math/normal.hpp"
#include "kernels/math/quadrature.hpp"

namespace warpfrog::math {

// The log of the integral of exp(-h^2 (1 + x^2) / 2) / (1 + x^2) over 0 <= from < x < to, with x = sinh u.
WF_OUTLINE double log_wedge(double h, double from, double to) {
  const double start = WF_LIBM(asinh)(from);
  const double reach = fmin(to, sqrt(from * from + 2 * negligible_log_ratio / (h * h)));
  const auto integrand = [&](double u) {
    return exp(-0.5 * h * h * WF_LIBM(sinh)(u) * WF_LIBM(sinh)(u + 2 * start)) / WF_LIBM(cosh)(start + u);
  };
  const double width = fmin(WF_LIBM(asinh)(reach) - start, negligible_log_ratio);
  return log(integrate(integrand, width)) - 0.5 * h * h * (1 + from * from);
}

WF_OUTLINE double owens_t(double h, double a) {
  if (is_nan(a)) return a;
  if (abs(h) == infinity()) return 0;
  return exp(log_wedge(h, 0, abs(a))) / (a < 0 ? -2 * pi : 2 * pi);
}

// z must not be positive. The usual formula, Phi(z) - 2 T(z, shape), would lose the thin tail.
WF_OUTLINE double log_skew_normal_lower_tail(double z, double shape) {
  if (z == -infinity()) return z;
  const double thin = log_wedge(z, abs(shape), infinity()) - log(pi);
  if (shape >= 0) return thin;
  const double both = log_two + log_normal_cdf(z);
  return both + log1p(-exp(thin - both));
}

WF_OUTLINE double log_skew_normal_cdf(double z, double shape) {
  if (z <= 0) return log_skew_normal_lower_tail(z, shape);
  return log1p(-exp(log_skew_normal_lower_tail(-z, -shape)));
}

}  // namespace warpfrog::math
