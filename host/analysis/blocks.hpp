#pragma once

#include <algorithm>
#include <cstddef>

#include "host/analysis/pointwise.hpp"
#include "host/support/available_memory.hpp"
#include "host/support/stop.hpp"

namespace warpfrog {

// How many observations to compute at a time, in 32 MB if memory allows.
inline std::size_t block_length(const Pointwise& source) {
  const std::size_t fitting =
      affordable_numbers(1 << 22, 8) / std::max<std::size_t>(source.chains * source.draws, 1);
  return std::max<std::size_t>(std::min(fitting, source.observations.size()), 1);
}

// Calls `visit(first, count, block)` for each block in turn.
template <class Visit>
void for_each_block(Pointwise& source, Visit visit) {
  const std::size_t total = source.observations.size(), length = block_length(source);
  std::vector<double> block;
  for (std::size_t first = 0; first < total; first += length) {
    throw_if_stopped();
    const std::size_t count = std::min(length, total - first);
    block.resize(count * source.chains * source.draws);
    source.compute(first, count, block);
    visit(first, count, std::span(block));
  }
}

}  // namespace warpfrog
