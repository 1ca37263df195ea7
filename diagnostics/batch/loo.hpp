// PSIS-LOO and WAIC for one batch of observations, on any system. Every exponential is of a difference of
// log-likelihoods, so their size does not matter.
#pragma once

#include <cmath>
#include <vector>

#include "diagnostics/batch/batch.hpp"
#include "diagnostics/batch/pareto.hpp"
#include "diagnostics/batch/series.hpp"
#include "diagnostics/loo.hpp"

namespace warpfrog::diagnostics {

// The factors that make an observation's weights, and their products with the likelihood, add up to 1.
struct Normalizers {
  double weight;
  double product;
  double untouched_product;  // the normalised product of every draw outside the tail
};

// `Batch::values` are log-likelihoods, and `Batch::series` become weights.
template <class System>
struct LooBatch : Batch<System> {
  template <class T>
  using Vector = typename System::template Vector<T>;

  Tails<System> tails;
  Vector<double> peaks;
  Vector<double> log_gains;  // the log of the factor by which smoothing changes each tail weight
  Vector<Normalizers> normalizers;
  Vector<double> predictive;
  Vector<double> observed;
  std::vector<double> host_peaks;
  std::vector<double> log_scores;  // the log of the mean likelihood
  std::vector<Normalizers> host_normalizers;
};

// Moments are taken about the largest draw, which loses no more digits than the number of draws has.
template <class System>
void find_p_waic(LooBatch<System>& batch, ObservationLoo* out) {
  const Index size = batch.shape.size();
  const double* const values = raw(batch.values);
  double* const peaks = scratch(batch.peaks, batch.variables);
  const auto value = [=] WF_TARGET(Index v, Index i) { return values[v * size + i]; };
  batch.system.greatest(batch.variables, size, value, peaks);
  const auto drop = [=] WF_TARGET(Index v, Index i) { return values[v * size + i] - peaks[v]; };
  const std::vector<double> drops = sums(batch, batch.variables, size, drop);
  const std::vector<double>& squares =
      sums(batch, batch.variables, size, [=] WF_TARGET(Index v, Index i) { return drop(v, i) * drop(v, i); });
  const auto count = static_cast<double>(size);
  for (Index v = 0; v < batch.variables; ++v)
    out[v].p_waic = (squares[v] - drops[v] * drops[v] / count) / (count - 1);
}

// Finds the log of each observation's mean likelihood, and the likelihood's relative efficiency.
template <class System>
void find_log_scores_and_r_eff(LooBatch<System>& batch, ObservationLoo* out) {
  const Index size = batch.shape.size();
  const Index split = batch.shape.split_size();
  const double* const values = raw(batch.values);
  const double* const peaks = raw(batch.peaks);
  double* const series = scratch(batch.series, batch.variables * size);
  const auto likelihood = [=] WF_TARGET(Index v, Index i) {
    return std::exp(values[v * size + i] - peaks[v]);
  };
  batch.system.for_each({batch.variables, 1, split},
                        [=] WF_TARGET(Index v, Index, Index i) { series[v * split + i] = likelihood(v, i); });
  const std::vector<double> middles =
      sums(batch, batch.variables, size - split,
           [=] WF_TARGET(Index v, Index i) { return likelihood(v, split + i); });
  batch.log_scores =
      sums(batch, batch.variables, split, [=] WF_TARGET(Index v, Index i) { return series[v * split + i]; });
  download(batch.peaks, batch.variables, batch.host_peaks);

  const auto count = static_cast<double>(size);
  const bool can_split = batch.shape.half_length() >= 2;
  if (can_split) split_chains(batch);
  for (Index v = 0; v < batch.variables; ++v) {
    batch.log_scores[v] = batch.host_peaks[v] + std::log((batch.log_scores[v] + middles[v]) / count);
    const double ess = can_split ? batch.host.split[v].ess() : undefined;
    out[v].r_eff = std::isnan(ess) ? 1 : ess / count;
  }
}

template <class System>
void find_smoothed_weights(LooBatch<System>& batch) {
  const Index size = batch.shape.size();
  const Index width = batch.tails.width;
  const Tail* const tails = raw(batch.tails.tails);
  const double* const values = raw(batch.values);
  const double* const sorted = raw(batch.sorted);
  const u32* const order = raw(batch.order);
  double* const weights = raw(batch.series);
  double* const smoothed = raw(batch.tails.excesses);
  double* const log_gains = scratch(batch.log_gains, batch.variables * width);
  batch.system.for_each({batch.variables, 1, size}, [=] WF_TARGET(Index v, Index, Index i) {
    weights[v * size + i] = std::exp(sorted[v * size] - values[v * size + i]);
  });
  batch.system.for_each({batch.variables, 1, width}, [=] WF_TARGET(Index v, Index, Index rank) {
    const double weight = smoothed[v * width + rank] = tails[v].smoothed_weight(static_cast<int>(rank));
    log_gains[v * width + rank] = std::log(weight) - (sorted[v * size] - sorted[v * size + rank]);
  });
  batch.system.for_each({batch.variables, 1, width}, [=] WF_TARGET(Index v, Index, Index rank) {
    if (rank < tails[v].length) {
      weights[v * size + order[v * size + rank]] = smoothed[v * width + rank];
    } else {
      log_gains[v * width + rank] = 0;
    }
  });
}

// A raw weight times its likelihood equals the least likelihood at every draw, so only the tail is summed.
template <class System>
void find_elpd_loo(LooBatch<System>& batch, ObservationLoo* out) {
  const Index size = batch.shape.size();
  const Index width = batch.tails.width;
  const double* const sorted = raw(batch.sorted);
  const double* const weights = raw(batch.series);
  const double* const log_gains = raw(batch.log_gains);
  double* const peaks = raw(batch.peaks);
  const auto log_gain = [=] WF_TARGET(Index v, Index rank) {
    return rank < width ? log_gains[v * width + rank] : 0;
  };
  batch.system.greatest(batch.variables, width + 1, log_gain, peaks);
  download(batch.peaks, batch.variables, batch.host_peaks);
  const std::vector<double> least =
      sums(batch, batch.variables, 1, [=] WF_TARGET(Index v, Index) { return sorted[v * size]; });
  const std::vector<double> gains = sums(batch, batch.variables, width, [=] WF_TARGET(Index v, Index rank) {
    return std::exp(log_gains[v * width + rank] - peaks[v]);
  });
  const std::vector<double>& totals =
      sums(batch, batch.variables, size, [=] WF_TARGET(Index v, Index i) { return weights[v * size + i]; });
  batch.host_normalizers.resize(batch.variables);
  for (Index v = 0; v < batch.variables; ++v) {
    const double untouched = std::exp(-batch.host_peaks[v]);
    const double products = gains[v] + static_cast<double>(size - width) * untouched;
    out[v].elpd_loo = least[v] + batch.host_peaks[v] + std::log(products) - std::log(totals[v]);
    batch.host_normalizers[v] = {1 / totals[v], 1 / products, untouched / products};
  }
  upload(batch.host_normalizers, batch.normalizers);
}

// The relative variance of the self-normalised estimate is the sum of (product - weight)^2.
template <class System>
void find_loo_errors(LooBatch<System>& batch, ObservationLoo* out) {
  const Index size = batch.shape.size();
  const Index width = batch.tails.width;
  const u32* const order = raw(batch.order);
  const double* const weights = raw(batch.series);
  const double* const log_gains = raw(batch.log_gains);
  const double* const peaks = raw(batch.peaks);
  const Normalizers* const by = raw(batch.normalizers);
  const auto squared_gap = [=] WF_TARGET(Index v, Index i, double product) {
    const double gap = product - weights[v * size + i] * by[v].weight;
    return gap * gap;
  };
  const std::vector<double> squares =
      sums(batch, batch.variables, size, [=] WF_TARGET(Index v, Index i) { return squared_gap(v, i, 0); });
  const std::vector<double> as_if_untouched =
      sums(batch, batch.variables, size,
           [=] WF_TARGET(Index v, Index i) { return squared_gap(v, i, by[v].untouched_product); });
  const std::vector<double>& changes =
      sums(batch, batch.variables, width, [=] WF_TARGET(Index v, Index rank) {
        const Index i = order[v * size + rank];
        const double product = std::exp(log_gains[v * width + rank] - peaks[v]) * by[v].product;
        return squared_gap(v, i, product) - squared_gap(v, i, by[v].untouched_product);
      });
  for (Index v = 0; v < batch.variables; ++v) {
    out[v].ess = out[v].r_eff / squares[v];
    out[v].mcse = std::sqrt(std::log1p(std::fmax(as_if_untouched[v] + changes[v], 0) / out[v].r_eff));
  }
}

template <class System>
void find_pit(LooBatch<System>& batch, const LooDraws& draws, ObservationLoo* out) {
  const Index size = batch.shape.size();
  const double* const weights = raw(batch.series);
  const double* const predictive = arrange(batch, draws.predictive, batch.predictive);
  const double* const observed =
      upload(std::vector<double>(draws.observed, draws.observed + batch.variables), batch.observed);
  // Each observation has two segments: the mass below it and equal to it. A NaN draw makes both NaN.
  const std::vector<double>& masses = sums(batch, 2 * batch.variables, size, [=] WF_TARGET(Index k, Index i) {
    const double excess = predictive[k / 2 * size + i] - observed[k / 2];
    const double weight = weights[k / 2 * size + i];
    return std::isnan(excess) ? excess : (k % 2 == 0 ? excess < 0 : excess == 0) ? weight : 0;
  });
  for (Index v = 0; v < batch.variables; ++v) {
    out[v].below = masses[2 * v] * batch.host_normalizers[v].weight;
    out[v].equal = masses[2 * v + 1] * batch.host_normalizers[v].weight;
  }
}

// The views in `draws` must be in the system's memory.
template <class System>
void cross_validate(LooBatch<System>& batch, const LooDraws& draws, ObservationLoo* out) {
  load(batch, draws.log_likelihood);
  find_p_waic(batch, out);
  find_log_scores_and_r_eff(batch, out);
  batch.tails.host.resize(batch.variables);
  for (Index v = 0; v < batch.variables; ++v)
    batch.tails.host[v] = Tail::for_draws(batch.shape.size(), out[v].r_eff);
  fit_tails(batch, batch.tails);
  find_smoothed_weights(batch);
  find_elpd_loo(batch, out);
  find_loo_errors(batch, out);
  if (draws.observed) find_pit(batch, draws, out);
  for (Index v = 0; v < batch.variables; ++v) {
    out[v].pareto_k = batch.tails.host[v].k;
    out[v].p_loo = batch.log_scores[v] - out[v].elpd_loo;
    out[v].elpd_waic = batch.log_scores[v] - out[v].p_waic;
    if (batch.host.nan_counts[v] > 0 || !std::isfinite(out[v].p_waic)) out[v] = {};
  }
}

}  // namespace warpfrog::diagnostics
