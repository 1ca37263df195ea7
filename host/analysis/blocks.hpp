#pragma once

#include <algorithm>
#include <cstddef>

#include "host/analysis/pointwise.hpp"

namespace warpfrog {

// How many observations to compute at a time, in 32 MB.
inline std::size_t block_length(const Pointwise& source) {
  const std::size_t fitting = (std::size_t{1} << 22) / std::max<std::size_t>(source.chains * source.draws, 1);
  return std::max<std::size_t>(std::min(fitting, source.observations.size()), 1);
}

}  // namespace warpfrog
