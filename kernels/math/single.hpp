// The functions of kernels/math/scalar.hpp in single precision, so that the same templates work on both.
#pragma once

#include "kernels/math/scalar.hpp"

namespace warpfrog::math {

// With a bare float, each constant in a formula would promote it to a double. Single rounds the constant
// instead.
struct Single {
  float number;

  Single() = default;
  WF_INLINE Single(double x) : number(static_cast<float>(x)) {}  // NOLINT(google-explicit-constructor)
  WF_INLINE explicit operator double() const { return number; }

  friend WF_INLINE Single operator-(Single x) { return -x.number; }
  friend WF_INLINE Single operator+(Single a, Single b) { return a.number + b.number; }
  friend WF_INLINE Single operator-(Single a, Single b) { return a.number - b.number; }
  friend WF_INLINE Single operator*(Single a, Single b) { return a.number * b.number; }
  friend WF_INLINE Single operator/(Single a, Single b) { return a.number / b.number; }
  WF_INLINE Single& operator+=(Single x) { return *this = *this + x; }

  friend WF_INLINE bool operator==(Single a, Single b) { return a.number == b.number; }
  friend WF_INLINE bool operator<(Single a, Single b) { return a.number < b.number; }
  friend WF_INLINE bool operator<=(Single a, Single b) { return a.number <= b.number; }
  friend WF_INLINE bool operator>(Single a, Single b) { return a.number > b.number; }
  friend WF_INLINE bool operator>=(Single a, Single b) { return a.number >= b.number; }
};

WF_INLINE Single select(bool mask, Single yes, Single no) { return mask ? yes : no; }

WF_INLINE Single abs(Single x) { return WF_LIBM(fabsf)(x.number); }
WF_INLINE Single floor(Single x) { return WF_LIBM(floorf)(x.number); }
WF_INLINE Single sqrt(Single x) { return WF_LIBM(sqrtf)(x.number); }
WF_INLINE Single exp(Single x) { return WF_LIBM(expf)(x.number); }
WF_INLINE Single expm1(Single x) { return WF_LIBM(expm1f)(x.number); }
WF_INLINE Single log(Single x) { return WF_LIBM(logf)(x.number); }
WF_INLINE Single log1p(Single x) { return WF_LIBM(log1pf)(x.number); }
WF_INLINE Single log1p_of_fraction(Single x) { return log1p(x); }

// Functions that exist only for doubles keep their precision.
template <class Function, class... Singles>
WF_INLINE Single each_lane(Function function, Single first, Singles... rest) {
  return function(static_cast<double>(first), static_cast<double>(rest)...);
}

}  // namespace warpfrog::math
