// Branch-free functions of a double or of a vector of lanes.
#pragma once

#include "kernels/math/scalar.hpp"
#ifdef WF_LANES
#include "kernels/math/lanes.hpp"
#endif

namespace warpfrog::math {

template <class T>
WF_INLINE auto is_nan(T x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

// As in C, a NaN loses to a number.
template <class T>
WF_INLINE T fmax(T a, T b) {
  return select(a > b || is_nan(b), a, b);
}

template <class T>
WF_INLINE T fmin(T a, T b) {
  return select(a < b || is_nan(b), a, b);
}

// a * b, but 0 where a is 0, even if b is infinite or NaN.
template <class T>
WF_INLINE T times_or_zero(T a, T b) {
  return select(a != 0.0, a * b, T{});
}

// This and `inv_logit`, its derivative, start from the same exponential, so inlining shares it.
template <class T>
WF_INLINE T log1p_exp(T x) {
  return select(x > 0.0, x, T{}) + log1p_of_fraction(exp(-abs(x)));
}

template <class T>
WF_INLINE T inv_logit(T x) {
  const T small = exp(-abs(x));
  return select(x > 0.0, splat<T>(1), small) / (1.0 + small);
}

}  // namespace warpfrog::math
