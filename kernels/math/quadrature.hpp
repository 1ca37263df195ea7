#pragma once

#include "kernels/math/outline.hpp"
#include "kernels/math/scalar.hpp"

namespace warpfrog::math {

// Once an integrand has fallen by this much on the log scale, the rest of the integral is ignored.
constexpr double negligible_log_ratio = 40;

// The integral of a smooth, bounded function from 0 to `width`: Takahasi and Mori's tanh-sinh rule.
template <class Function>
WF_FUNCTION auto integrate(Function function, double width, int steps_per_unit = 32) {
  const double step = 1.0 / steps_per_unit;
  const int points_each_side = 16 * steps_per_unit / 5;
  auto total = 0.5 * function(0.5 * width);
  WF_NO_UNROLL
  for (int k = 1; k <= points_each_side; ++k) {
    const double growth = exp(k * step);
    const double margin = 1 / (1 + exp(0.5 * pi * (growth - 1 / growth)));
    const double weight = (growth + 1 / growth) * margin * (1 - margin);
    total = total + weight * (function(margin * width) + function((1 - margin) * width));
  }
  return total * (0.5 * pi * step * width);
}

}  // namespace warpfrog::math
