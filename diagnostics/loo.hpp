// Leave-one-out cross-validation by Pareto-smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and
// Gabry 2024), and WAIC. Definitions are those of R's `loo`.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "diagnostics/summary.hpp"

namespace warpfrog {

// Every field is undefined for an observation whose log-likelihood is NaN or infinite at some draw.
struct ObservationLoo {
  double elpd_loo = undefined;
  double p_loo = undefined;
  double mcse = undefined;
  double elpd_waic = undefined;
  double p_waic = undefined;
  // k is infinite if the tail cannot be fitted, and undefined if the tail is flat, which is harmless.
  double pareto_k = undefined;
  double r_eff = undefined;
  double ess = undefined;  // of the importance sample
  // The leave-one-out chances that a new value is less than the observed one, and that it is the same.
  double below = undefined;
  double equal = undefined;
};

// A view's variables are observations, so a caller can pass any number of them at a time.
struct LooDraws {
  DrawsView log_likelihood;
  // The PIT needs a prediction for each observation and draw, and the observed values in host memory.
  DrawsView predictive;
  const double* observed = nullptr;

  LooDraws slice(std::size_t first, std::size_t count) const {
    if (!observed) return {log_likelihood.slice(first, count)};
    return {log_likelihood.slice(first, count), predictive.slice(first, count), observed + first};
  }
};

// Host draws use the threads of the caller's TBB arena, or the GPU if `use_device`.
std::vector<ObservationLoo> pointwise_loo(const LooDraws& draws, bool use_device = false);

struct Estimate {
  double value = undefined;
  double se = undefined;
};

// Returns the sum over observations, and its standard error if they are taken as a random sample.
Estimate total_of(std::span<const double> pointwise);

std::vector<double> column_of(std::span<const ObservationLoo> observations, double ObservationLoo::*member);

struct LooTotals {
  Estimate elpd_loo;
  Estimate p_loo;
  Estimate elpd_waic;
  Estimate p_waic;
  double mcse = undefined;  // of `elpd_loo`; undefined if any k is above the threshold
  double k_threshold = undefined;
  std::array<std::size_t, 3> k_counts{};  // up to the threshold, from there to 1, and above 1
  double least_good_ess = undefined;      // the least ESS among those up to the threshold
  std::size_t p_waic_above = 0;           // observations beyond `p_waic_limit`

  std::size_t k_above() const { return k_counts[1] + k_counts[2]; }
};

inline constexpr double p_waic_limit = 0.4;

// `draws` is the number of draws in all chains together.
LooTotals loo_totals(std::span<const ObservationLoo> observations, std::size_t draws);

// Returns each observation's probability integral transform under its leave-one-out predictive distribution.
// Ties are broken at random, with a fixed seed, so that a correct model of counts gives uniform values too.
std::vector<double> loo_pit(std::span<const ObservationLoo> observations);

}  // namespace warpfrog
