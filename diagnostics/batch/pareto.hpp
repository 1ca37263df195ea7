// Fits a generalised Pareto distribution to the largest importance weights of each observation, by the
// empirical Bayes method of Zhang and Stephens (2009).
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "diagnostics/batch/batch.hpp"

namespace warpfrog::diagnostics {

// A draw's weight is the inverse of its likelihood, scaled so that the largest is 1. The tail is thus the
// `length` least log-likelihoods, and the next one is the cutoff.
struct Tail {
  Index length = 0;
  Index grid_size = 0;
  double k = HUGE_VAL;
  double sigma = 0;
  double cutoff_weight = 0;

  // Sizes the tail for this many draws. It is empty if there are too few.
  static Tail for_draws(Index draws, double r_eff) {
    const auto size = static_cast<double>(draws);
    const double length = std::ceil(std::fmin(0.2 * size, 3 * std::sqrt(size / r_eff)));
    if (length < 5) return {};
    return {static_cast<Index>(length), 30 + static_cast<Index>(std::sqrt(length))};
  }

  // Returns the expected weight of the draw with `rank` larger ones, capped at the largest raw weight.
  WF_TARGET double smoothed_weight(int rank) const {
    const double above = (rank + 0.5) / static_cast<int>(length);
    const double weight = cutoff_weight + sigma * std::expm1(-k * std::log(above)) / k;
    return weight < 1 ? weight : 1;
  }
};

// The tails of a batch are padded to the longest.
template <class System>
struct Tails {
  template <class T>
  using Vector = typename System::template Vector<T>;

  std::vector<Tail> host;
  Index width = 0;
  Vector<Tail> tails;
  Vector<double> excesses;  // the weights' excesses over the cutoff, largest first
  Vector<double> grid;      // values of theta, which is -k / sigma
  Vector<double> profile;   // the profile log-likelihood on the grid
  Vector<double> thetas;
};

template <class System>
void find_excesses(Batch<System>& batch, Tails<System>& tails) {
  const Index size = batch.shape.size();
  const Index width = tails.width = std::ranges::max(tails.host, {}, &Tail::length).length;
  double* const sorted = scratch(batch.sorted, batch.variables * size);
  batch.system.sort_least(batch.variables, size, width + 1, raw(batch.values), sorted,
                          scratch(batch.order, batch.variables * size));
  const Tail* const all = upload(tails.host, tails.tails);
  double* const excesses = scratch(tails.excesses, batch.variables * width);
  batch.system.for_each({batch.variables, 1, width}, [=] WF_TARGET(Index v, Index, Index rank) {
    const double* const least = sorted + v * size;
    const double past_cutoff = least[rank] - least[all[v].length];
    excesses[v * width + rank] =
        -std::exp(least[0] - least[rank]) * std::expm1(past_cutoff < 0 ? past_cutoff : 0);
  });
}

WF_FUNCTION double posterior_mean(const double* grid, const double* log_density, Index size) {
  double highest = -HUGE_VAL;
  for (Index i = 0; i < size; ++i) highest = log_density[i] > highest ? log_density[i] : highest;
  double mass = 0;
  double moment = 0;
  for (Index i = 0; i < size; ++i) {
    const double density = std::exp(log_density[i] - highest);
    mass += density;
    moment += density * grid[i];
  }
  return moment / mass;
}

// The grid holds quantiles of the prior for theta, so its points are weighted by their likelihood alone.
template <class System>
void estimate_thetas(Batch<System>& batch, Tails<System>& tails) {
  constexpr Index lanes = 8;
  const Index width = tails.width;
  const Index points =
      (std::ranges::max(tails.host, {}, &Tail::grid_size).grid_size + lanes - 1) / lanes * lanes;
  const Tail* const all = raw(tails.tails);
  const double* const excesses = raw(tails.excesses);
  double* const grid = scratch(tails.grid, batch.variables * points);
  double* const profile = scratch(tails.profile, batch.variables * points);
  double* const thetas = scratch(tails.thetas, batch.variables);

  batch.system.for_each({batch.variables, 1, points}, [=] WF_TARGET(Index v, Index, Index i) {
    const double* const x = excesses + v * width;
    const double quartile = x[all[v].length - (all[v].length + 2) / 4];
    const double spread = std::sqrt(static_cast<int>(all[v].grid_size) / (static_cast<int>(i) + 0.5));
    // Padding takes a value whose logarithms are quick.
    grid[v * points + i] = spread > 1 ? 1 / x[0] + (1 - spread) / (3 * quartile) : -1;
  });
  const auto term = [=] WF_TARGET(Index v, Index rank, Index i) {
    return std::log1p(-grid[v * points + i] * excesses[v * width + rank]);
  };
  batch.system.sum_columns({batch.variables, width, points}, term, profile);
  batch.system.for_each({batch.variables, 1, points}, [=] WF_TARGET(Index v, Index, Index i) {
    const double length = static_cast<int>(all[v].length);
    const double k = profile[v * points + i] / length;
    profile[v * points + i] = length * (std::log(-grid[v * points + i] / k) - k - 1);
  });
  batch.system.for_each({batch.variables, 1, 1}, [=] WF_TARGET(Index v, Index, Index) {
    thetas[v] = posterior_mean(grid + v * points, profile + v * points, all[v].grid_size);
  });
}

// Fits tails of the lengths in `tails.host`. It leaves the least log-likelihoods in `batch.sorted`, and their
// places in `batch.order`. A tail that is flat or cannot be fitted gets a length of 0.
template <class System>
void fit_tails(Batch<System>& batch, Tails<System>& tails) {
  find_excesses(batch, tails);
  if (tails.width == 0) return;
  estimate_thetas(batch, tails);
  const Index size = batch.shape.size();
  const Index width = tails.width;
  const Tail* const all = raw(tails.tails);
  const double* const sorted = raw(batch.sorted);
  const double* const excesses = raw(tails.excesses);
  const double* const thetas = raw(tails.thetas);
  double* const totals = scratch(batch.sums, batch.variables);
  const auto term = [=] WF_TARGET(Index v, Index rank) {
    return std::log1p(-thetas[v] * excesses[v * width + rank]);
  };
  batch.system.sum(batch.variables, width, term, totals);

  Tail* const fitted = raw(tails.tails);
  batch.system.for_each({batch.variables, 1, 1}, [=] WF_TARGET(Index v, Index, Index) {
    const double* const least = sorted + v * size;
    Tail tail = all[v];
    const auto length = static_cast<double>(tail.length);
    tail.cutoff_weight = std::exp(least[0] - least[tail.length]);
    tail.sigma = -totals[v] / length / thetas[v];
    tail.k = (totals[v] + 10 * 0.5) / (length + 10);  // a prior worth ten draws pulls k towards 1/2
    if (!std::isfinite(tail.k)) tail.k = HUGE_VAL;
    if (least[0] == least[tail.length - 1]) tail.k = undefined;
    if (!std::isfinite(tail.k)) tail.length = 0;
    fitted[v] = tail;
  });
  download(tails.tails, batch.variables, tails.host);
}

}  // namespace warpfrog::diagnostics
