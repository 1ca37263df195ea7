// Closer looks at one variable than its summary gives: the numbers behind the usual diagnostic plots.
// Each takes a view of one variable in host memory, all of whose draws are finite.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "diagnostics/summary.hpp"

namespace warpfrog {

// At lags from 0 to `last_lag`, or as far as the chains go: the mean of each moving chain's own.
std::vector<double> autocorrelations(const DrawsView& variable, std::size_t last_lag);

// As `ess_quantile` in R's posterior.
std::vector<double> quantile_ess(const DrawsView& variable, std::span<const double> probabilities);

// Of the first `draws` of each chain.
struct EssSoFar {
  std::size_t draws;
  double bulk;
  double tail;
};

// At up to `steps` evenly spaced lengths. It should grow in proportion to them.
std::vector<EssSoFar> ess_growth(const DrawsView& variable, std::size_t steps);

// Indexed [chain][bin], of ranks among the draws of all chains. Equal draws share their ranks evenly, so a
// well-mixed discrete variable has flat histograms too.
std::vector<std::vector<double>> rank_histograms(const DrawsView& variable, std::size_t bins);

struct KernelDensity {
  double bandwidth = undefined;
  std::vector<double> x;  // evenly spaced; empty for a constant
  std::vector<double> density;
};

// A Gaussian kernel with Silverman's bandwidth, reflected at the extreme draws, which may mark bounds. The
// points reach as far as the draws, but not into the far end of a heavy tail.
KernelDensity kernel_density(const DrawsView& variable, std::size_t points);

}  // namespace warpfrog
