#pragma once

#include <cmath>
#include <cstddef>

#include "kernels/portable.hpp"

namespace warpfrog::diagnostics {

// A sample quantile of type 7 in Hyndman and Fan (1996), which is R's default.
class Quantile {
 public:
  Quantile(double probability, std::size_t size) {
    const double rank = 1 + static_cast<double>(size - 1) * probability;
    below_ = static_cast<std::size_t>(rank) - 1;
    weight_ = rank - std::floor(rank);
  }

  WF_TARGET double of(const double* sorted) const {
    const double low = sorted[below_];
    if (weight_ == 0 || sorted[below_ + 1] == low) return low;
    return (1 - weight_) * low + weight_ * sorted[below_ + 1];
  }

 private:
  std::size_t below_;
  double weight_;
};

}  // namespace warpfrog::diagnostics
