#include "models/graph/integers/factors.hpp"

#include <map>

#include "models/graph/integers/reach.hpp"
#include "models/graph/integers/summands.hpp"

namespace warpfrog {

Factors find_factors(Graph& graph, IntegerInputs inputs) {
  const std::vector<Real> summands = split_into_summands(graph, inputs);
  IntegerReach reach(graph, inputs);
  std::map<int, std::vector<Real>> by_number;
  for (const Real summand : summands) by_number[reach.of(summand)].push_back(summand);
  std::map<std::vector<int>, std::vector<Real>> by_set;
  for (const auto& [number, own] : by_number) {
    std::vector<Real>& all = by_set[reach.set(number)];
    all.insert(all.end(), own.begin(), own.end());
  }
  Factors factors;
  factors.of_integer.resize(inputs.count);
  for (const auto& [integers, own] : by_set) {
    for (const int integer : integers)
      factors.of_integer[integer].push_back(static_cast<int>(factors.values.size()));
    factors.values.push_back(sum(own));
    factors.integer_counts.push_back(integers.size());
  }
  return factors;
}

}  // namespace warpfrog
