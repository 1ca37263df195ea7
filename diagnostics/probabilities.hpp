#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace warpfrog {

struct ValueProbability {
  std::int64_t value;
  double probability;
};

// The share of the draws that each value has, in ascending order of value. The draws are whole numbers.
std::vector<ValueProbability> value_probabilities(std::span<const double> draws);

}  // namespace warpfrog
