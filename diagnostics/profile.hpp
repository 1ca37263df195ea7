// Closer looks at one variable than its summary gives: the numbers behind the usual diagnostic plots.
// Each takes a view of one variable in host memory, all of whose draws are finite.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "diagnostics/summary.hpp"

namespace warpfrog {

// Returns the autocorrelations up to `last_lag` or the chains' length, averaged over the chains that move.
std::vector<double> autocorrelations(const DrawsView& variable, std::size_t last_lag);

// Returns the ESS of each quantile, as `ess_quantile` does in R's posterior.
std::vector<double> quantile_ess(const DrawsView& variable, std::span<const double> probabilities);

// The bulk and tail ESS of the first `draws` draws of each chain.
struct EssSoFar {
  std::size_t draws;
  double bulk;
  double tail;
};

// Returns the ESS at up to `steps` evenly spaced lengths. In a healthy run it grows in proportion.
std::vector<EssSoFar> ess_growth(const DrawsView& variable, std::size_t steps);

// Returns histograms, indexed [chain][bin], of ranks among the draws of all chains. Equal draws share their
// ranks evenly, so a well-mixed discrete variable has flat histograms too.
std::vector<std::vector<double>> rank_histograms(const DrawsView& variable, std::size_t bins);

struct KernelDensity {
  double bandwidth = undefined;
  std::vector<double> x;  // evenly spaced; empty for a constant
  std::vector<double> density;
};

// Estimates the density with a Gaussian kernel and Silverman's bandwidth, reflected at the extreme draws,
// which may mark bounds. The points span the draws, except for the far end of a heavy tail.
KernelDensity kernel_density(const DrawsView& variable, std::size_t points);

}  // namespace warpfrog
