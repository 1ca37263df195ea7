// Arithmetic on one double. kernels/math/lanes.hpp has the same names for a SIMD vector, so a template
// that uses only these and never branches on a value serves both.
#pragma once

#include "kernels/portable.hpp"

#ifdef __CUDACC__
#define WF_LIBM(name) ::name
#else
#define WF_LIBM(name) __builtin_##name
#endif

namespace warpfrog::math {

constexpr double pi = 3.14159265358979323846;
constexpr double log_two = 0.69314718055994530942;
constexpr double half_log_two_pi = 0.91893853320467274178;

#ifdef __CUDACC_RTC__
WF_INLINE double infinity() { return __longlong_as_double(0x7ff0000000000000LL); }
WF_INLINE double not_a_number() { return __longlong_as_double(0x7ff8000000000000LL); }
#else
WF_INLINE double infinity() { return __builtin_huge_val(); }
WF_INLINE double not_a_number() { return __builtin_nan(""); }
#endif

// `number` as a T, in every lane.
template <class T>
WF_INLINE T splat(double number) {
  return number - T{};
}

// Comparisons give masks, which combine with `&&`, `||` and `!`.
WF_INLINE double select(bool mask, double yes, double no) { return mask ? yes : no; }
WF_INLINE bool any(bool mask) { return mask; }

WF_INLINE double abs(double x) { return WF_LIBM(fabs)(x); }
WF_INLINE double floor(double x) { return WF_LIBM(floor)(x); }
WF_INLINE double sqrt(double x) { return WF_LIBM(sqrt)(x); }
WF_INLINE double exp(double x) { return WF_LIBM(exp)(x); }
WF_INLINE double expm1(double x) { return WF_LIBM(expm1)(x); }
WF_INLINE double log(double x) { return WF_LIBM(log)(x); }
WF_INLINE double log1p(double x) { return WF_LIBM(log1p)(x); }
// x must be in [0, 1], where the vector version needs no range reduction.
WF_INLINE double log1p_of_fraction(double x) { return log1p(x); }

// Each lane reads its own lane of the entry at its own index, which is a whole number.
template <class Span>
WF_INLINE double gather(Span entries, double index) {
  return entries[static_cast<int>(index)];
}

// Calls a function of doubles on each lane of its arguments.
template <class Function, class... Doubles>
WF_INLINE double each_lane(Function function, double first, Doubles... rest) {
  return function(first, rest...);
}

}  // namespace warpfrog::math
