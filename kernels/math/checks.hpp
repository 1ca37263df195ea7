// How a kernel's result says which of the model's checks failed, and whether a `print` was reached.
//
// The result of a rejected point is a NaN whose payload is the code of the first check that failed. In a
// model that prints, the lowest bit of every result says whether a `print` was reached. Both ride on the
// number that a sampler receives anyway, so they cost a valid point no memory traffic.
#pragma once

#include "kernels/math/elementary.hpp"

namespace warpfrog::math {

// Codes rise in the order of the program. An odd one is a fault, such as an index out of range, which stops
// the run. An even one only rejects the point.
constexpr int unnamed_failure = 2;  // a NaN that came from arithmetic, and not from a check
constexpr int failure_codes = 1 << 16;

WF_INLINE constexpr int check_code(int order, bool is_fault) {
  constexpr int last = failure_codes / 2 - 1;
  return 2 * (order + 2 < last ? order + 2 : last) + (is_fault ? 1 : 0);
}

WF_INLINE constexpr bool is_fault(int code) { return code % 2 == 1; }

#ifdef __CUDA_ARCH__
WF_INLINE u64 bits_of(double x) { return __double_as_longlong(x); }
WF_INLINE double with_bits(u64 bits) { return __longlong_as_double(bits); }
#else
WF_INLINE u64 bits_of(double x) { return __builtin_bit_cast(u64, x); }
WF_INLINE double with_bits(u64 bits) { return __builtin_bit_cast(double, bits); }
#endif

// This tag is the upper half of a failure's NaN. Data can hold NaNs with other payloads, such as R's NA.
constexpr u64 failure_tag = 0x7FF85746;

WF_INLINE double failure_with(int code) { return with_bits(failure_tag << 32 | static_cast<u64>(code) << 1); }

// Returns 0 if nothing failed.
WF_INLINE int failure_code(double result) {
  if (!is_nan(result)) return 0;
  return bits_of(result) >> 32 == failure_tag ? static_cast<int>(bits_of(result) >> 1) & (failure_codes - 1)
                                              : unnamed_failure;
}

// Folds the code into a byte, which is still 0 for no failure and odd for a fault.
WF_INLINE unsigned char failure_byte(double result) {
  const int code = failure_code(result);
  return static_cast<unsigned char>(code == 0 ? 0 : 2 + (code - 2) % 254);
}

// This bit has a meaning only in a model that prints.
WF_INLINE bool reached_print(double result) { return (bits_of(result) & 1) != 0; }

WF_INLINE double mark_print(double result, double reached) {
  if (reached == 0) return with_bits(bits_of(result) & ~u64{1});
  // An infinity has no bit to spare, and a NaN is rejected just the same.
  return with_bits(bits_of(abs(result) == infinity() ? failure_with(0) : result) | 1);
}

// Collects the failures and prints of one thread's rows, during one call of a kernel.
template <class T>
struct Checks {
  T first_failure = splat<T>(failure_codes);
  T prints{};

  WF_INLINE void fail(T code) { first_failure = select(code < first_failure, code, first_failure); }

  // Takes over the failure and the print mark from the result of an earlier phase of the same call.
  template <bool Prints>
  WF_INLINE T carry(T earlier) {
    if (failure_code(earlier) > unnamed_failure) fail(failure_code(earlier));
    if (Prints && reached_print(earlier)) prints = 1;
    return earlier;
  }

  // Returns the kernel's result, which is `base` plus every thread's `share`.
  template <bool Prints, class Team>
  WF_INLINE T finish(const Team& team, T share, T base) const {
    T total = team.sum(select(first_failure < 1.0 * failure_codes, splat<T>(not_a_number()), share)) + base;
    if (any(is_nan(total))) {
      const auto name = [](double x, double code) {
        return code < failure_codes ? failure_with(static_cast<int>(code)) : x;
      };
      total = each_lane(name, total, lowest_code(team));
    }
    if constexpr (Prints)
      total = each_lane([](double x, double count) { return mark_print(x, count); }, total, team.sum(prints));
    return total;
  }

  // A team can only add, so it finds its minimum one bit at a time.
  template <class Team>
  WF_INLINE T lowest_code(const Team& team) const {
    T lowest{};
    WF_NO_UNROLL
    for (int bit = failure_codes; bit > 0; bit /= 2) {
      const T trial = lowest + 1.0 * bit;
      lowest = select(team.sum(select(first_failure < trial, splat<T>(1), T{})) > 0.0, lowest, trial);
    }
    return lowest;
  }
};

}  // namespace warpfrog::math
