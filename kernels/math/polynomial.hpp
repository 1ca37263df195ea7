#pragma once

#include "kernels/math/scalar.hpp"

namespace warpfrog::math {

// c0 + c1 x + c2 x^2 + ...
template <class T, class... Higher>
WF_INLINE T polynomial(T x, double c0, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return splat<T>(c0);
  } else {
    return c0 + x * polynomial(x, higher...);
  }
}

}  // namespace warpfrog::math
