#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace warpfrog {

// Draws are written once and read across the grain. In small pages, faults and TLB misses cost more than
// that.
template <class Number>
void reserve_in_huge_pages(std::vector<Number>& numbers, std::size_t capacity) {
  constexpr std::size_t page = std::size_t{1} << 21;
  std::vector<Number> larger;
  larger.reserve(capacity);
  void* start = larger.data();
  std::size_t bytes = capacity * sizeof(Number);
  if (std::align(page, page, start, bytes)) madvise(start, bytes / page * page, MADV_HUGEPAGE);
  larger.assign(numbers.begin(), numbers.end());
  numbers = std::move(larger);
}

}  // namespace warpfrog
