#pragma once

#include "kernels/math/elementary.hpp"

namespace warpfrog::math {

// Returns the mantissa of x and adds its exponent. 0 and infinity are unchanged, and a negative x gives NaN.
WF_INLINE double take_exponent(double x, double& exponent) {
  int whole = 0;
  const double mantissa = WF_LIBM(frexp)(x, &whole);
  exponent += whole;
  return x < 0 ? not_a_number() : mantissa;
}

#ifdef WF_LANES
WF_INLINE Lanes take_exponent(Lanes x, Lanes& exponent) {
#ifdef WF_AVX512_BUILTINS
  // With these instructions, 0 and infinity survive in the exponent instead of the mantissa.
  exponent += __builtin_ia32_getexppd512_mask(x, x, 0xff, 4);
  return __builtin_ia32_getmantpd512_mask(x, 0b1000, x, 0xff, 4);
#else
  // Each factor of a product waits for this result, so the usual case skips the selects.
  if (!any(!(x >= 0x1p-1022 && x < infinity()))) [[likely]]
    return lanes::split(x, exponent);
  const lanes::Reduced reduced = lanes::reduce_for_log(x);
  exponent += reduced.exponent;
  return select(x > 0.0 && x < infinity(), 1.0 + reduced.excess,
                select(x < 0.0, splat<Lanes>(not_a_number()), x));
#endif
}
#endif

// Sums the logarithms of any number of factors by multiplying them, and takes one logarithm at the end.
template <class T>
class LogProduct {
 public:
  WF_INLINE void multiply(T factor) { mantissa_ = take_exponent(mantissa_ * factor, exponent_); }
  WF_INLINE T value() const { return log(mantissa_) + log_two * exponent_; }

 private:
  T mantissa_ = splat<T>(1);
  T exponent_{};
};

}  // namespace warpfrog::math
