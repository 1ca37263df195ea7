// Statistics of whole chains that need no ranks.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "diagnostics/batch/batch.hpp"

namespace warpfrog::diagnostics {

// The sum of `f(draw, landmarks)` over all draws of each variable.
template <class System, class F>
const std::vector<double>& sum_draws(Batch<System>& batch, F f) {
  const Index size = batch.shape.size();
  const double* const values = raw(batch.values);
  const Landmarks* const landmarks = raw(batch.landmarks);
  return sums(batch, batch.variables, size,
              [=] WF_TARGET(Index v, Index i) { return f(values[v * size + i], landmarks[v]); });
}

// Finds the mean and sd, and moves the landmarks' centre from the median to the mean.
template <class System>
void find_mean_and_sd(Batch<System>& batch, Summary* out) {
  const auto size = static_cast<double>(batch.shape.size());
  std::vector<Landmarks>& landmarks = batch.host.landmarks;
  const std::vector<double>& totals =
      sum_draws(batch, [] WF_TARGET(double x, const Landmarks& at) { return at.standardize(x); });
  for (Index v = 0; v < batch.variables; ++v) {
    out[v].mean = landmarks[v].centre += totals[v] / size / landmarks[v].scale;
  }
  upload(landmarks, batch.landmarks);
  const std::vector<double>& squares = sum_draws(
      batch, [] WF_TARGET(double x, const Landmarks& at) { return at.standardize(x) * at.standardize(x); });
  for (Index v = 0; v < batch.variables; ++v)
    out[v].sd = std::sqrt(squares[v] / (size - 1)) / landmarks[v].scale;
}

// Finds nested R-hat (Margossian et al. 2024) by decomposing the sum of squares about the mean.
template <class System>
void find_nested_rhat(Batch<System>& batch, Index superchains, Summary* out) {
  const Shape shape = batch.shape;
  const Index members = shape.chains / superchains;
  const auto draws = static_cast<double>(shape.draws);
  const double* const values = raw(batch.values);
  const Landmarks* const landmarks = raw(batch.landmarks);
  double* const totals = scratch(batch.column_sums, batch.variables * shape.chains);
  double* const superchain_means = scratch(batch.grand_means, batch.variables * superchains);

  const auto element = [=] WF_TARGET(Index v, Index row, Index chain) {
    return landmarks[v].standardize(values[v * shape.size() + row * shape.chains + chain]);
  };
  batch.system.sum_columns({batch.variables, shape.draws, shape.chains}, element, totals);
  const auto share = [=] WF_TARGET(Index v, Index member, Index superchain) {
    return totals[v * shape.chains + superchain * members + member] / (draws * static_cast<double>(members));
  };
  batch.system.sum_columns({batch.variables, members, superchains}, share, superchain_means);

  // Two segments for each variable: the squares of its chains' means, and of their superchains' means.
  const std::vector<double>& squares =
      sums(batch, 2 * batch.variables, shape.chains, [=] WF_TARGET(Index k, Index chain) {
        const Index i = k / 2 * shape.chains + chain;
        const double mean = k % 2 == 0 ? totals[i] / draws : superchain_means[i / members];
        return mean * mean;
      });
  const auto chains = static_cast<double>(shape.chains);
  const auto groups = static_cast<double>(superchains);
  for (Index v = 0; v < batch.variables; ++v) {
    const double sd = out[v].sd * batch.host.landmarks[v].scale;
    const double total = sd * sd * (chains * draws - 1);
    const double within_chains =
        shape.draws > 1 ? (total - draws * squares[2 * v]) / (chains * (draws - 1)) : 0;
    const double between_chains = members > 1 ? (squares[2 * v] - squares[2 * v + 1]) / (chains - groups) : 0;
    const double between_superchains = squares[2 * v + 1] / static_cast<double>(members) / (groups - 1);
    out[v].rhat_nested = std::sqrt(1 + between_superchains / std::max(within_chains + between_chains, 0.0));
  }
}

template <class System>
void find_frozen_chains(Batch<System>& batch, Summary* out) {
  const Shape shape = batch.shape;
  const double* const values = raw(batch.values);
  double* const moves = scratch(batch.column_sums, batch.variables * shape.chains);
  const auto moved = [=] WF_TARGET(Index v, Index row, Index chain) {
    const double* const first = values + v * shape.size() + chain;
    return first[row * shape.chains] != *first ? 1.0 : 0.0;
  };
  batch.system.sum_columns({batch.variables, shape.draws, shape.chains}, moved, moves);
  const std::vector<double>& frozen =
      sums(batch, batch.variables, shape.chains,
           [=] WF_TARGET(Index v, Index chain) { return moves[v * shape.chains + chain] == 0 ? 1.0 : 0.0; });
  for (Index v = 0; v < batch.variables; ++v) out[v].mixing.frozen_chains = static_cast<Index>(frozen[v]);
}

// Every huge double is a whole number, so only those in the range of an `int` count.
template <class System>
void find_discrete(Batch<System>& batch, Summary* out) {
  const std::vector<double>& others = sum_draws(batch, [] WF_TARGET(double x, const Landmarks&) {
    return std::rint(x) == x && std::fabs(x) <= 0x1p31 ? 0.0 : 1.0;
  });
  for (Index v = 0; v < batch.variables; ++v) out[v].mixing.discrete = others[v] == 0;
}

}  // namespace warpfrog::diagnostics
