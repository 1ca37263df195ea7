#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace warpfrog {

// Draws are written by rows and read by columns. In small pages, faults and TLB misses would dominate that.
inline void prefer_huge_pages(void* start, std::size_t bytes) {
  constexpr std::size_t page = std::size_t{1} << 21;
  if (std::align(page, page, start, bytes)) madvise(start, bytes / page * page, MADV_HUGEPAGE);
}

template <class Number>
void reserve_in_huge_pages(std::vector<Number>& numbers, std::size_t capacity) {
  std::vector<Number> larger;
  larger.reserve(capacity);
  prefer_huge_pages(larger.data(), capacity * sizeof(Number));
  larger.assign(numbers.begin(), numbers.end());
  numbers = std::move(larger);
}

}  // namespace warpfrog
