#pragma once

#include <span>
#include <vector>

#include "diagnostics/summary.hpp"
#include "host/analysis/pointwise.hpp"

namespace warpfrog {

// A summary of the draws that are not NaN, with a central interval.
struct Interval {
  double mean = undefined;
  double sd = undefined;
  double low = undefined;
  double median = undefined;
  double high = undefined;
  std::size_t failed = 0;
};

// Throws UserError unless `mass` lies between 0 and 1.
void check_interval_mass(double mass);

// Reorders the draws.
Interval interval_of(std::span<double> draws, double mass);

// Returns an interval for each observation.
std::vector<Interval> intervals_of(Pointwise& source, double mass);

// Quantiles as R computes them, for rising probabilities. Reorders the values.
std::vector<double> quantiles_of(std::span<double> values, std::span<const double> probabilities);

struct Moments {
  double mean;
  double variance;
};
Moments moments_of(std::span<const double> values);

// The draws that remain are not typical of the whole once more than 1% have failed.
inline bool has_lost_too_many(std::size_t failed, std::size_t all) { return 100 * failed > all; }

}  // namespace warpfrog
