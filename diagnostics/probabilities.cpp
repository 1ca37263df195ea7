#include "diagnostics/probabilities.hpp"

#include <array>
#include <map>

namespace warpfrog {

std::vector<ValueProbability> value_probabilities(std::span<const double> draws) {
  // Small values are counted in an array. Neighbouring draws use separate tallies, so that one increment need
  // not wait for the last.
  constexpr int small = 64, ways = 4;
  std::array<std::array<std::size_t, ways>, small> tallies{};
  std::map<std::int64_t, std::size_t> counts;
  for (std::size_t i = 0; i < draws.size(); ++i) {
    const auto value = static_cast<std::int64_t>(draws[i]);
    ++(value >= 0 && value < small ? tallies[value][i % ways] : counts[value]);
  }
  for (int value = 0; value < small; ++value) {
    for (const std::size_t count : tallies[value]) {
      if (count > 0) counts[value] += count;
    }
  }
  std::vector<ValueProbability> probabilities;
  probabilities.reserve(counts.size());
  for (const auto& [value, count] : counts)
    probabilities.push_back({value, static_cast<double>(count) / static_cast<double>(draws.size())});
  return probabilities;
}

}  // namespace warpfrog
