#include "host/inference/adaptation/trajectory.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace warpfrog {
namespace {

// The criterion is divided by this power of the time. Alone, it is flat past its first peak, where noise
// would carry the time off.
constexpr double cost_exponent = 0.25;

// About a Newton step for a normal posterior.
constexpr double learning_rate = 0.3;

// Of a chain, over that of the median one. Without it, one far out in a tail would decide for all.
constexpr double most_weight = 10;

}  // namespace

// The paper's Adam takes a thousand small steps. The slope of the criterion's logarithm has no scale, so a
// few long ones will do.
double adapt_trajectory(double trajectory, std::span<const Chees> chains) {
  if (chains.empty()) return trajectory;
  std::vector<double> values;
  for (const Chees& chain : chains) values.push_back(std::isfinite(chain.value) ? chain.value : 0);
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());

  Chees pooled{};
  for (const Chees& chain : chains) {
    if (!(chain.value > 0) || !std::isfinite(chain.value + chain.slope)) continue;
    const double weight = std::min(1.0, most_weight * *middle / chain.value);
    pooled.value += weight * chain.value;
    pooled.slope += weight * chain.slope;
  }
  if (pooled.value == 0) return trajectory;
  const double slope = std::clamp(pooled.slope / pooled.value - cost_exponent, -1.5, 2.0);
  return trajectory * std::exp(learning_rate * slope);
}

}  // namespace warpfrog
