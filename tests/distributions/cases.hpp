// A univariate distribution with values for its parameters.
#pragma once

#include <string>

#include "models/library/distributions/univariate.hpp"
#include "tests/distributions/sampling.hpp"

namespace warpfrog::test {

struct Case {
  const Univariate* distribution;
  Numbers parameters;

  bool is_discrete() const { return distribution->outcome.kind == Kind::integer; }
  std::string label() const { return std::string(distribution->name) + ::testing::PrintToString(parameters); }
  std::string density_suffix() const { return is_discrete() ? "_lpmf" : "_lpdf"; }
  // Those of the functions that it has, but `_rng`.
  std::vector<std::string> suffixes() const;

  // The outcome, then the parameters.
  std::vector<Value> arguments(double y) const;
  double at(const std::string& suffix, double y) const;
  Numbers sorted_draws(int count) const;
  // Where the density is positive.
  Numbers outcomes() const;
};

// For each distribution of the registry, `count` seeded choices of ordinary parameters.
std::vector<Case> ordinary_cases(int count);

}  // namespace warpfrog::test
