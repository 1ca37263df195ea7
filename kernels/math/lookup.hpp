// Reads a table of data at a computed position.
//
// A table lies among a kernel's indexes as its length, and then each number as two integers. Its address is
// passed around as a number, which is exact below 2^53. So it reaches the function of a solver, however
// deeply nested, like any other constant that the function captures.
#pragma once

#include "kernels/math/checks.hpp"

namespace warpfrog::math {

WF_INLINE double address_of(const int* table) { return static_cast<double>(reinterpret_cast<i64>(table)); }

// The routine of a block with no arguments, whose sizes are the table.
struct TableAddress {
  template <class T, class Team, class Span>
  static WF_TARGET void forward(const Team& /*team*/, const int* sizes, Span /*arguments*/, Span results,
                                Span /*scratch*/) {
    results[0] = splat<T>(address_of(sizes));
  }
};

// A position outside the table, as on the side of a branch that is not taken, reads its first number.
WF_INLINE double look_up(double address, double position) {
  const int* table =
      reinterpret_cast<const int*>(static_cast<i64>(address));  // NOLINT(performance-no-int-to-ptr)
  const i64 entry = position >= 0 && position < table[0] ? static_cast<int>(position) : 0;
  return with_bits(static_cast<u32>(table[1 + 2 * entry]) | u64{static_cast<u32>(table[2 + 2 * entry])}
                                                                << 32);
}

}  // namespace warpfrog::math
