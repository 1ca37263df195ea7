// Reduces one series for each variable, such as its normal scores, to the moments of its split chains.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "diagnostics/batch/batch.hpp"
#include "diagnostics/batch/fourier.hpp"

namespace warpfrog::diagnostics {

// Sets `batch.series` to `transform(draw, landmarks)` of the split draws.
template <class System, class F>
void fill_series(Batch<System>& batch, F transform) {
  const Shape shape = batch.shape;
  const double* const values = raw(batch.values);
  const Landmarks* const landmarks = raw(batch.landmarks);
  double* const series = scratch(batch.series, batch.variables * shape.split_size());
  batch.system.for_each({batch.variables, 1, shape.split_size()}, [=] WF_TARGET(Index v, Index, Index i) {
    series[v * shape.split_size() + i] = transform(values[v * shape.size() + i], landmarks[v]);
  });
}

// Finds each column's mean. The first row is subtracted, so that a constant has a variance of exactly 0.
template <class System>
void column_means(Batch<System>& batch, Extent extent, const double* data, double* means) {
  const Index size = extent.rows * extent.columns;
  const auto excess = [=] WF_TARGET(Index v, Index row, Index column) {
    return data[v * size + row * extent.columns + column] - data[v * size + column];
  };
  if (extent.columns > 1) {
    batch.system.sum_columns(extent, excess, means);
  } else {
    const auto term = [=] WF_TARGET(Index v, Index row) { return data[v * size + row] - data[v * size]; };
    batch.system.sum(extent.segments, extent.rows, term, means);
  }
  batch.system.for_each({extent.segments, 1, extent.columns}, [=] WF_TARGET(Index v, Index, Index column) {
    double& mean = means[v * extent.columns + column];
    mean = data[v * size + column] + mean / static_cast<double>(extent.rows);
  });
}

// Centres each half-chain, and leaves the half-chains' means, minus their grand mean, in `column_sums`.
template <class System>
void centre_halves(Batch<System>& batch) {
  const Index halves = batch.shape.halves();
  const Index length = batch.shape.half_length();
  const Extent extent{batch.variables, length, halves};
  double* const series = raw(batch.series);
  double* const means = scratch(batch.column_sums, batch.variables * halves);
  double* const grand_means = scratch(batch.grand_means, batch.variables);

  column_means(batch, extent, series, means);
  batch.system.for_each(extent, [=] WF_TARGET(Index v, Index t, Index half) {
    series[(v * length + t) * halves + half] -= means[v * halves + half];
  });
  column_means(batch, {batch.variables, halves, 1}, means, grand_means);
  batch.system.for_each({batch.variables, 1, halves}, [=] WF_TARGET(Index v, Index, Index half) {
    means[v * halves + half] -= grand_means[v];
  });
}

// Finds autocovariances lag by lag, for as long as each variable needs them.
template <class System>
void add_autocovariances(Batch<System>& batch) {
  constexpr Index direct_lags = 256;  // this many cost about as much as the Fourier transform
  const Index size = batch.shape.split_size();
  const double* const series = raw(batch.series);
  std::vector<SplitChains>& split = batch.host.split;
  std::vector<u32>& unfinished = batch.host.unfinished;
  unfinished.resize(batch.variables);
  std::iota(unfinished.begin(), unfinished.end(), 0);

  for (Index lag = 0; lag < direct_lags && !unfinished.empty(); ++lag) {
    const u32* const variables = upload(unfinished, batch.unfinished);
    const Index offset = lag * batch.shape.halves();
    const std::vector<double>& products =
        sums(batch, unfinished.size(), size - offset, [=] WF_TARGET(Index k, Index i) {
          const double* const x = series + variables[k] * size;
          return x[i] * x[i + offset];
        });
    for (Index k = 0; k < unfinished.size(); ++k) split[unfinished[k]].add_lag(products[k]);
    std::erase_if(unfinished, [&](u32 v) { return split[v].complete(); });
  }
  for (const u32 v : unfinished) {
    const std::vector<double>& products = all_lagged_products(batch, series + v * size);
    for (Index lag = direct_lags; !split[v].complete(); ++lag) split[v].add_lag(products[lag]);
  }
}

template <class System>
void split_independent_chains(Batch<System>& batch) {
  centre_halves(batch);
  const Index halves = batch.shape.halves();
  const double* const means = raw(batch.column_sums);
  const std::vector<double>& squares = sums(
      batch, batch.variables, halves,
      [=] WF_TARGET(Index v, Index half) { return means[v * halves + half] * means[v * halves + half]; });
  batch.host.split.resize(batch.variables);
  for (Index v = 0; v < batch.variables; ++v) {
    batch.host.split[v].start(halves, batch.shape.half_length(),
                              squares[v] / static_cast<double>(halves - 1));
  }
  add_autocovariances(batch);
}

// Fills `batch.ensembles` with the series averaged over each ensemble's walkers.
template <class System>
Batch<System>& average_walkers(Batch<System>& batch) {
  if (!batch.ensembles) batch.ensembles = std::make_unique<Batch<System>>();
  Batch<System>& ensembles = *batch.ensembles;
  const Index walkers = batch.walkers;
  ensembles.shape = {batch.shape.chains / walkers, batch.shape.draws};
  ensembles.variables = batch.variables;
  const Index size = batch.variables * ensembles.shape.split_size();
  const double* const series = raw(batch.series);
  double* const means = scratch(ensembles.series, size);
  batch.system.for_each({1, 1, size}, [=] WF_TARGET(Index, Index, Index i) {
    double sum = 0;
    for (Index walker = 0; walker < walkers; ++walker) sum += series[i * walkers + walker];
    means[i] = sum / static_cast<double>(walkers);
  });
  return ensembles;
}

// Returns the split-chain statistics of `batch.series`, which it destroys. The next call overwrites them.
template <class System>
const std::vector<SplitChains>& split_chains(Batch<System>& batch) {
  if (batch.walkers > 0) split_independent_chains(average_walkers(batch));
  split_independent_chains(batch);
  if (batch.walkers > 0) {
    for (Index v = 0; v < batch.variables; ++v) batch.host.split[v].limit_ess(batch.ensembles->host.split[v]);
  }
  return batch.host.split;
}

// Fills in an Agreement. Call it after `split_chains` on the normal scores, which may be `folded`.
template <class System>
void compare_chains(Batch<System>& batch, bool folded, Summary* out) {
  const Index chains = batch.shape.chains;
  const double* const means = raw(batch.column_sums);
  const auto closeness = [=] WF_TARGET(Index v, Index chain) {
    return -std::fabs(means[2 * v * chains + chain] + means[(2 * v + 1) * chains + chain]) / 2;
  };
  batch.system.least(batch.variables, chains, closeness, scratch(batch.least, batch.variables));
  const std::vector<Least>& farthest = download(batch.least, batch.variables, batch.host.least);
  const std::vector<double>& changes =
      sums(batch, batch.variables, chains, [=] WF_TARGET(Index v, Index chain) {
        return means[(2 * v + 1) * chains + chain] - means[2 * v * chains + chain];
      });
  for (Index v = 0; v < batch.variables; ++v) {
    const SplitChains& split = batch.host.split[v];
    const double sd = std::sqrt(split.within_variance());
    Agreement& agreement = folded ? out[v].mixing.scale : out[v].mixing.location;
    agreement = {.rhat = split.rhat(),
                 .autocorrelation_time = split.within_autocorrelation_time(),
                 .drift = changes[v] / static_cast<double>(chains) / sd,
                 .outlier_offset = -farthest[v].value / sd,
                 .outlier_chain = farthest[v].index};
  }
}

}  // namespace warpfrog::diagnostics
