#include "diagnostics/loo.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "diagnostics/systems/entry.hpp"
#include "host/support/error.hpp"

namespace warpfrog {

std::vector<ObservationLoo> pointwise_loo(const LooDraws& draws, bool use_device) {
  const DrawsView& view = draws.log_likelihood;
  if (view.chains * view.draws < 2) throw UserError("LOO and WAIC need more than one draw");
  diagnostics::check_size(view);
  std::vector<ObservationLoo> observations(view.variables);
  if (diagnostics::runs_on_device(view, use_device)) {
    diagnostics::loo_on_device(draws, diagnostics::device_batch_size(view), observations);
  } else {
    diagnostics::loo_on_host(draws, 1, observations);
  }
  return observations;
}

Estimate total_of(std::span<const double> pointwise) {
  const auto count = static_cast<double>(pointwise.size());
  const double total = std::accumulate(pointwise.begin(), pointwise.end(), 0.0);
  double squares = 0;
  for (const double value : pointwise) squares += std::pow(value - total / count, 2);
  return {total, std::sqrt(count * squares / (count - 1))};
}

std::vector<double> column_of(std::span<const ObservationLoo> observations, double ObservationLoo::*member) {
  std::vector<double> column;
  column.reserve(observations.size());
  for (const ObservationLoo& observation : observations) column.push_back(observation.*member);
  return column;
}

LooTotals loo_totals(std::span<const ObservationLoo> observations, std::size_t draws) {
  LooTotals totals{.elpd_loo = total_of(column_of(observations, &ObservationLoo::elpd_loo)),
                   .p_loo = total_of(column_of(observations, &ObservationLoo::p_loo)),
                   .elpd_waic = total_of(column_of(observations, &ObservationLoo::elpd_waic)),
                   .p_waic = total_of(column_of(observations, &ObservationLoo::p_waic)),
                   .k_threshold = std::min(1 - 1 / std::log10(static_cast<double>(draws)), 0.7)};
  double variance = 0;
  for (const ObservationLoo& observation : observations) {
    const bool is_above = observation.pareto_k > totals.k_threshold;
    ++totals.k_counts[!is_above ? 0 : observation.pareto_k <= 1 ? 1 : 2];
    if (!is_above) totals.least_good_ess = std::fmin(totals.least_good_ess, observation.ess);
    totals.p_waic_above += observation.p_waic > p_waic_limit;
    variance += observation.mcse * observation.mcse;
  }
  if (totals.k_above() == 0) totals.mcse = std::sqrt(variance);
  return totals;
}

std::vector<double> loo_pit(std::span<const ObservationLoo> observations) {
  std::mt19937_64 generator(1);
  std::vector<double> pit;
  pit.reserve(observations.size());
  for (const ObservationLoo& observation : observations) {
    const double uniform = static_cast<double>(generator() >> 11) * 0x1p-53;
    pit.push_back(std::min(observation.below + uniform * observation.equal, 1.0));
  }
  return pit;
}

}  // namespace warpfrog
