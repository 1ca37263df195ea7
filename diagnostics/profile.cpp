#include "diagnostics/profile.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "diagnostics/quantile.hpp"
#include "diagnostics/systems/host_sort.hpp"

namespace warpfrog {
namespace {

// Returns one variable's draws, indexed [chain][draw].
std::vector<double> values_of(const DrawsView& view) {
  std::vector<double> values;
  values.reserve(view.chains * view.draws);
  for (std::size_t chain = 0; chain < view.chains; ++chain) {
    for (std::size_t draw = 0; draw < view.draws; ++draw) {
      values.push_back(view.data[chain * view.chain_stride + draw * view.draw_stride]);
    }
  }
  return values;
}

struct Sorted {
  std::vector<double> values;
  std::vector<u32> order;

  explicit Sorted(const std::vector<double>& keys) : values(keys.size()), order(keys.size()) {
    diagnostics::DrawSorter().sort(keys, values.data(), order.data());
  }

  double quantile(double probability) const {
    return diagnostics::Quantile(probability, values.size()).of(values.data());
  }
};

// Subtracts the mean, and returns the sum of squares that remains. A constant becomes exactly zero.
double centre(std::span<double> values) {
  const double first = values[0];
  for (double& value : values) value -= first;
  const double mean = std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
  for (double& value : values) value -= mean;
  return std::transform_reduce(values.begin(), values.end(), values.begin(), 0.0);
}

}  // namespace

std::vector<double> autocorrelations(const DrawsView& variable, std::size_t last_lag) {
  std::vector<double> values = values_of(variable);
  std::vector<double> means(std::min(last_lag + 1, variable.draws));
  double moving_chains = 0;
  for (std::size_t chain = 0; chain < variable.chains; ++chain) {
    const std::span<double> x(&values[chain * variable.draws], variable.draws);
    const double squares = centre(x);
    if (squares == 0) continue;
    ++moving_chains;
    for (std::size_t lag = 0; lag < means.size(); ++lag) {
      const std::span<double> later = x.subspan(lag);
      means[lag] += std::transform_reduce(later.begin(), later.end(), x.begin(), 0.0) / squares;
    }
  }
  for (double& mean : means) mean /= moving_chains;
  return means;
}

// An indicator still has two values after rank normalisation, so its bulk ESS equals its plain ESS.
std::vector<double> quantile_ess(const DrawsView& variable, std::span<const double> probabilities) {
  const std::vector<double> values = values_of(variable);
  const Sorted sorted(values);
  std::vector<double> indicator(values.size());
  std::vector<double> ess;
  for (const double probability : probabilities) {
    const double quantile = sorted.quantile(probability);
    std::ranges::transform(values, indicator.begin(), [=](double x) { return x <= quantile; });
    ess.push_back(summarize(DrawsView::dense(indicator.data(), 1, variable.chains, variable.draws)
                                .in_ensembles_of(variable.walkers))[0]
                      .ess_bulk);
  }
  return ess;
}

std::vector<EssSoFar> ess_growth(const DrawsView& variable, std::size_t steps) {
  steps = std::min(steps, variable.draws);
  std::vector<EssSoFar> growth;
  for (std::size_t step = 1; step <= steps; ++step) {
    DrawsView start = variable;
    start.draws = variable.draws * step / steps;
    const Summary summary = summarize(start)[0];
    growth.push_back({start.draws, summary.ess_bulk, summary.ess_tail});
  }
  return growth;
}

std::vector<std::vector<double>> rank_histograms(const DrawsView& variable, std::size_t bins) {
  const Sorted sorted(values_of(variable));
  const std::size_t size = sorted.values.size();
  std::vector<std::vector<double>> counts(variable.chains, std::vector<double>(bins));
  for (std::size_t first = 0, past = 0; first < size; first = past) {
    while (past < size && sorted.values[past] == sorted.values[first]) ++past;
    // On a scale where a bin has the length `size`, a rank has the length `bins`.
    for (std::size_t bin = first * bins / size; bin * size < past * bins; ++bin) {
      const std::size_t overlap =
          std::min(past * bins, (bin + 1) * size) - std::max(first * bins, bin * size);
      const double share = static_cast<double>(overlap) / static_cast<double>((past - first) * bins);
      for (std::size_t i = first; i < past; ++i) counts[sorted.order[i] / variable.draws][bin] += share;
    }
  }
  return counts;
}

KernelDensity kernel_density(const DrawsView& variable, std::size_t points) {
  constexpr double reach = 6;          // of the kernel, in bandwidths
  constexpr double farthest_tail = 8;  // beyond a quartile, in robust standard deviations
  std::vector<double> values = values_of(variable);
  const Sorted sorted(values);
  const double min = sorted.values.front();
  const double max = sorted.values.back();
  if (min == max) return {};
  const auto size = static_cast<double>(values.size());
  const double sd = std::sqrt(centre(values) / (size - 1));
  const double quartile_range = sorted.quantile(0.75) - sorted.quantile(0.25);
  const double spread = quartile_range > 0 ? std::min(sd, quartile_range / 1.34) : sd;
  const double bandwidth = 0.9 * spread * std::pow(size, -0.2);
  const double low =
      std::max(min, std::min(sorted.quantile(0.25) - farthest_tail * spread, sorted.quantile(0.025)));
  const double high =
      std::min(max, std::max(sorted.quantile(0.75) + farthest_tail * spread, sorted.quantile(0.975)));

  const auto kernel_sum = [&](double x) {
    double total = 0;
    auto draw = std::ranges::lower_bound(sorted.values, x - reach * bandwidth);
    for (; draw != sorted.values.end() && *draw <= x + reach * bandwidth; ++draw) {
      total += std::exp(-0.5 * std::pow((*draw - x) / bandwidth, 2));
    }
    return total;
  };
  const double area = size * bandwidth * std::sqrt(2 * std::numbers::pi);
  KernelDensity estimate{bandwidth};
  for (std::size_t i = 0; i < points; ++i) {
    const double x = std::lerp(low, high, static_cast<double>(i) / static_cast<double>(points - 1));
    estimate.x.push_back(x);
    estimate.density.push_back((kernel_sum(x) + kernel_sum(2 * min - x) + kernel_sum(2 * max - x)) / area);
  }
  return estimate;
}

}  // namespace warpfrog
