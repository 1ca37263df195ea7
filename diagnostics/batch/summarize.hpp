// The summaries of one batch of variables, on any system.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "diagnostics/batch/batch.hpp"
#include "diagnostics/batch/moments.hpp"
#include "diagnostics/batch/order.hpp"
#include "diagnostics/batch/series.hpp"
#include "diagnostics/normal_scores.hpp"

namespace warpfrog::diagnostics {

// Returns the split-chain statistics of `transform(draw, landmarks)`.
template <class System, class F>
const std::vector<SplitChains>& split_chains_of(Batch<System>& batch, F transform) {
  fill_series(batch, transform);
  return split_chains(batch);
}

// Returns the split-chain statistics of the indicator of the 5% or the 95% quantile.
template <class System>
const std::vector<SplitChains>& tail_chains(Batch<System>& batch, bool upper) {
  return split_chains_of(batch, [=] WF_TARGET(double x, const Landmarks& at) {
    const double q5 = at.q5;
    const double q95 = at.q95;
    return x <= (upper ? q95 : q5) ? 1.0 : 0.0;
  });
}

template <class System>
void find_tail_ess(Batch<System>& batch, Summary* out) {
  const std::vector<SplitChains>& lower = tail_chains(batch, false);
  for (Index v = 0; v < batch.variables; ++v) out[v].ess_tail = lower[v].ess();
  const std::vector<SplitChains>& upper = tail_chains(batch, true);
  for (Index v = 0; v < batch.variables; ++v) {
    const Landmarks& at = batch.host.landmarks[v];
    const bool defined = std::isfinite(at.min) && std::isfinite(at.max) && !std::isnan(upper[v].ess());
    out[v].ess_tail = defined ? std::min(out[v].ess_tail, upper[v].ess()) : undefined;
  }
}

// The draws must be sorted, and the landmarks centred on the median.
template <class System>
void find_rhat_and_bulk_ess(Batch<System>& batch, const double* scores, Summary* out) {
  if (batch.shape.split_size() != batch.shape.size()) {  // the middle draws have no rank
    fill_series(batch, [] WF_TARGET(double x, const Landmarks&) { return x; });
    sort(batch, raw(batch.series), batch.shape.split_size());
  }
  assign_scores(batch, raw(batch.order), scores);
  const std::vector<SplitChains>& bulk = split_chains(batch);
  for (Index v = 0; v < batch.variables; ++v) out[v].ess_bulk = bulk[v].ess();
  compare_chains(batch, /*folded=*/false, out);

  assign_scores(batch, fold(batch), scores);
  split_chains(batch);
  compare_chains(batch, /*folded=*/true, out);
  for (Index v = 0; v < batch.variables; ++v) {
    const Mixing& mixing = out[v].mixing;
    out[v].rhat =
        std::isnan(mixing.scale.rhat) ? undefined : std::max(mixing.location.rhat, mixing.scale.rhat);
  }
}

// The landmarks must be centred on the mean. The sd's error comes from the variance's by the delta method.
template <class System>
void find_mcse(Batch<System>& batch, Summary* out) {
  const std::vector<SplitChains>& plain =
      split_chains_of(batch, [] WF_TARGET(double x, const Landmarks& at) { return at.standardize(x); });
  for (Index v = 0; v < batch.variables; ++v) out[v].mcse_mean = out[v].sd / std::sqrt(plain[v].ess());

  const std::vector<SplitChains>& squares = split_chains_of(
      batch, [] WF_TARGET(double x, const Landmarks& at) { return at.standardize(x) * at.standardize(x); });
  const std::vector<double>& fourth_powers = sum_draws(batch, [] WF_TARGET(double x, const Landmarks& at) {
    const double square = at.standardize(x) * at.standardize(x);
    return square * square;
  });
  const auto size = static_cast<double>(batch.shape.size());
  for (Index v = 0; v < batch.variables; ++v) {
    const double scale = batch.host.landmarks[v].scale;
    const double variance = std::pow(out[v].sd * scale, 2) * (size - 1) / size;
    const double variance_of_variance = (fourth_powers[v] / size - variance * variance) / squares[v].ess();
    out[v].mcse_sd = std::sqrt(variance_of_variance / variance / 4) / scale;
  }
}

// `scores` are the `normal_scores` of the split draws, in the system's memory.
template <class System>
void summarize(Batch<System>& batch, const SummaryOptions& options, const double* scores, Summary* out) {
  sort(batch, raw(batch.values), batch.shape.size());
  find_landmarks(batch, batch.shape.size());
  find_hdi(batch, options.hdi_mass, out);
  find_frozen_chains(batch, out);
  find_discrete(batch, out);

  const std::vector<Landmarks>& landmarks = batch.host.landmarks;
  const bool varies =
      std::any_of(landmarks.begin(), landmarks.end(), [](const Landmarks& at) { return at.min < at.max; });
  const bool can_split = varies && batch.shape.half_length() >= 2;
  if (can_split) find_rhat_and_bulk_ess(batch, scores, out);
  find_mean_and_sd(batch, out);
  if (can_split) {
    find_tail_ess(batch, out);
    find_mcse(batch, out);
  }
  if (options.superchains > 1) find_nested_rhat(batch, options.superchains, out);

  for (Index v = 0; v < batch.variables; ++v) {
    out[v].q5 = landmarks[v].q5;
    out[v].q50 = landmarks[v].median;
    out[v].q95 = landmarks[v].q95;
    if (batch.host.nan_counts[v] > 0) out[v] = {};
  }
}

// Estimates the ESS without a full sort: quantiles come from a sample, and clamped draws replace ranks.
template <class System>
void rough_ess(Batch<System>& batch, double* out) {
  constexpr Index large_prime = 2654435761;  // its multiples visit every chain and every part of the run
  const Index size = batch.shape.size();
  const Index sample_size = std::min<Index>(size, 1024);
  const double* const values = raw(batch.values);
  double* const sample = scratch(batch.series, batch.variables * sample_size);
  batch.system.for_each({batch.variables, 1, sample_size}, [=] WF_TARGET(Index v, Index, Index i) {
    sample[v * sample_size + i] = values[v * size + i * large_prime % size];
  });
  sort(batch, sample, sample_size);
  find_landmarks(batch, sample_size);

  const std::vector<SplitChains>& bulk = split_chains_of(batch, [] WF_TARGET(double x, const Landmarks& at) {
    const double q5 = at.q5;
    const double q95 = at.q95;
    const double raised = x < q5 ? q5 : x;
    return at.standardize(raised > q95 ? q95 : raised);
  });
  for (Index v = 0; v < batch.variables; ++v) out[v] = bulk[v].ess();
  for (const bool upper : {false, true}) {
    const std::vector<SplitChains>& tail = tail_chains(batch, upper);
    for (Index v = 0; v < batch.variables; ++v) out[v] = std::fmin(out[v], tail[v].ess());
  }
  for (Index v = 0; v < batch.variables; ++v) {
    if (batch.host.nan_counts[v] > 0) out[v] = undefined;
  }
}

}  // namespace warpfrog::diagnostics
