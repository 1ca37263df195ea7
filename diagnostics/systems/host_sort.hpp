#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/portable.hpp"

namespace warpfrog::diagnostics {

// Sorts draws several times faster than a comparison sort or a radix sort of all 64 bits: a radix sort on a
// short guess of each key's quantile leaves only a few neighbours to compare. Keys must not be NaN.
class DrawSorter {
 public:
  void sort(std::span<const double> keys, double* sorted, u32* order);

  // Sorts only the `count` least keys. A sample gives a bound, and only the keys up to it are sorted.
  void sort_least(std::span<const double> keys, std::size_t count, double* sorted, u32* order);

 private:
  void sort_by_guess(int bits);

  std::vector<u64> items_;  // the guess in the high half, and the key's position in the low half
  std::vector<u64> spare_;
  std::vector<double> candidates_;
  std::vector<u32> positions_;
};

// For keys that fall and then rise, sorting is a merge from both ends.
void sort_valley(std::span<const double> keys, double* sorted, u32* order);

}  // namespace warpfrog::diagnostics
