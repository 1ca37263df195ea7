// The two real solutions of w exp(w) = x.
#pragma once

#include "kernels/math/outline.hpp"
#include "kernels/math/scalar.hpp"

namespace warpfrog::math {

// Starts from the series at the branch point (DLMF 4.13.6) or from logarithms, and refines by the iteration
// of Iacono and Boyd (2017), which cannot overflow. `branch` is 0 or -1.
WF_OUTLINE double lambert_w(double x, double branch) {
  const bool principal = branch == 0;
  if (x == 0 || x == infinity()) return principal ? x : x == 0 ? -infinity() : not_a_number();
  constexpr double inverse_e = 0.36787944117144232160;
  const double p = (principal ? 1 : -1) * sqrt(2 * (x + inverse_e) / inverse_e);
  double w = -1 + p * (1 + p * (-1.0 / 3 + p * (11.0 / 72 - p * (43.0 / 540))));
  if (abs(p) < 2e-3) return w;
  if (x > -0.25) w = principal ? log1p(x) : log(-x) - log(-log(-x));
  WF_NO_UNROLL
  for (int i = 0; i < 6; ++i) w = w / (1 + w) * (1 + log(x / w));
  return w;
}

}  // namespace warpfrog::math
