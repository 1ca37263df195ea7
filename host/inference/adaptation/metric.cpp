#include "host/inference/adaptation/metric.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/inference/adaptation/spectrum.hpp"
#include "host/support/option_text.hpp"
#include "kernels/samplers/launch.hpp"

namespace warpfrog {
namespace {

constexpr int max_dense_dimension = 2000;

// Centres the columns, and returns their means.
std::vector<double> centre_columns(std::vector<double>& rows, std::size_t width) {
  const double share = static_cast<double>(width) / static_cast<double>(rows.size());
  std::vector<double> means(width);
  for (std::size_t row = 0; row < rows.size(); row += width) {
    for (std::size_t i = 0; i < width; ++i) means[i] += share * rows[row + i];
  }
  for (std::size_t row = 0; row < rows.size(); row += width) {
    for (std::size_t i = 0; i < width; ++i) rows[row + i] -= means[i];
  }
  return means;
}

std::vector<double> column_squares(const std::vector<double>& rows, std::size_t width) {
  std::vector<double> squares(width);
  for (std::size_t row = 0; row < rows.size(); row += width) {
    for (std::size_t i = 0; i < width; ++i) squares[i] += rows[row + i] * rows[row + i];
  }
  return squares;
}

// Leaves the samples centred and scaled by the result.
Metric estimate_diagonal(MetricSamples& samples, const Metric& previous) {
  const std::size_t width = previous.dimension();
  Metric metric{centre_columns(samples.positions, width), previous.scale};
  if (!samples.gradients.empty()) centre_columns(samples.gradients, width);
  const std::vector<double> x = column_squares(samples.positions, width);
  const std::vector<double> g = column_squares(samples.gradients, width);
  const auto rows = static_cast<double>(samples.positions.size()) / static_cast<double>(width);
  for (std::size_t i = 0; i < width; ++i) {
    // A parameter that only hard bounds confine has no gradient, so its scale is the spread of its draws.
    const double spread = std::sqrt(x[i] / rows);
    const double scale = g[i] > 0 ? std::sqrt(std::sqrt(x[i] / g[i])) : spread;
    if (std::isnormal(scale) && spread > 1e-14 * std::abs(metric.centre[i])) metric.scale[i] = scale;
  }
  for (std::size_t row = 0; row < samples.positions.size(); row += width) {
    for (std::size_t i = 0; i < width; ++i) {
      samples.positions[row + i] /= metric.scale[i];
      if (!samples.gradients.empty()) samples.gradients[row + i] *= metric.scale[i];
    }
  }
  return metric;
}

// How many directions the samples can support and the budget can pay for.
int directions_to_examine(int dimension, int rows, MetricKind kind, double budget) {
  const int supported = std::min({dimension, rows / 3, max_dense_dimension});
  if (kind == MetricKind::dense) return supported;
  const auto cost = [&](double rank) {
    const double search = rank < dimension ? 6.0 * rows * dimension * rank : 0;
    return search + 2 * rows * rank * rank + 20 * rank * rank * rank;
  };
  int rank = supported;
  while (rank > 12 && cost(rank) > budget) rank = rank * 7 / 8;
  return rank;
}

// Returns an empty spectrum if there are too few samples, or the dimension is unsuitable.
Spectrum estimate_spectrum(const MetricSamples& samples, int dimension, MetricKind kind, double budget) {
  const auto rows = static_cast<int>(samples.positions.size() / dimension);
  if (samples.gradients.empty()) {
    const bool is_supported = dimension >= 2 && dimension <= max_dense_dimension && rows >= 5 * dimension;
    return is_supported ? covariance_spectrum(samples.positions, dimension) : Spectrum{};
  }
  const int examined = directions_to_examine(dimension, rows, kind, budget);
  return examined < 2 ? Spectrum{}
                      : fisher_spectrum(samples.positions, samples.gradients, dimension, examined);
}

// Leapfrog steps for one independent draw, up to a constant (Langmore, Dikovsky, Geraedts, Norgaard and Von
// Behren 2019), when `variances` remain and every other direction has been made standard.
double condition(std::span<const double> variances, int dimension) {
  double widest = 1.2;  // no estimate is perfect
  auto stiffness = static_cast<double>(dimension - variances.size());
  for (const double variance : variances) {
    widest = std::max(widest, variance);
    stiffness += 1 / (variance * variance);
  }
  return std::sqrt(widest * std::sqrt(stiffness));
}

// The number of leading directions whose correction saves more gradients than it adds to the cost of each.
std::size_t best_rank(std::span<const double> variances, int dimension, double gradient_cost) {
  std::size_t best = 0;
  double least = 0;
  for (std::size_t rank = 0; rank <= variances.size(); ++rank) {
    const double step = gradient_cost + 4.0 * dimension * static_cast<double>(rank);
    const double cost = step * condition(variances.subspan(rank), dimension);
    if (rank == 0 || cost < 0.98 * least) {
      best = rank;
      least = cost;
    }
  }
  return best;
}

bool is_positive(const std::vector<double>& numbers) {
  return std::all_of(numbers.begin(), numbers.end(), [](double x) { return x > 0 && std::isfinite(x); });
}

void add_directions(Metric& metric, const Spectrum& spectrum, std::span<const std::size_t> chosen) {
  const std::size_t width = metric.dimension();
  for (const std::size_t k : chosen) {
    const double* direction = &spectrum.directions[k * width];
    metric.directions.insert(metric.directions.end(), direction, direction + width);
    metric.stretches.push_back(std::sqrt(spectrum.variances[k]));
  }
}

// Returns the indexes of the variances, with the one farthest from 1 first.
std::vector<std::size_t> by_misfit(const std::vector<double>& variances) {
  std::vector<std::size_t> order(variances.size());
  std::iota(order.begin(), order.end(), 0);
  const auto misfit = [&](std::size_t k) { return variances[k] + 1 / variances[k]; };
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return misfit(a) > misfit(b); });
  return order;
}

}  // namespace

Metric Metric::identity(int dimension) {
  return {std::vector<double>(dimension, 0), std::vector<double>(dimension, 1)};
}

std::vector<double> Metric::packed() const {
  const MetricView layout{nullptr, dimension(), rank()};
  const std::size_t stride = layout.stride();
  std::vector<double> numbers(layout.size());
  std::copy(centre.begin(), centre.end(), numbers.data());
  std::fill_n(numbers.data() + stride, stride, 1);
  std::copy(scale.begin(), scale.end(), numbers.data() + stride);
  for (std::size_t k = 0; k < stretches.size(); ++k) {
    std::copy_n(&directions[k * scale.size()], scale.size(), numbers.data() + (2 + k) * stride);
  }
  std::copy(stretches.begin(), stretches.end(), numbers.end() - rank());
  return numbers;
}

Metric given_metric(const Data& values, int dimension) {
  const auto found = values.find("inv_metric");
  if (found == values.end())
    throw UserError("the file for " + option_name("metric") + " has no variable `inv_metric`");
  const DataVariable& given = found->second;
  const auto refuse = [&](std::string_view cause) {
    return UserError(fmt::format("{}: `inv_metric` {}", given.source, cause));
  };
  const bool is_matrix = given.dims == std::vector{dimension, dimension};
  if (!given.fault.empty() || (!is_matrix && given.dims != std::vector{dimension})) {
    throw refuse(fmt::format("must be a vector of {0} numbers or a {0} by {0} matrix", dimension));
  }
  const std::size_t size = dimension;
  Metric metric = Metric::identity(dimension);
  for (std::size_t i = 0; i < size; ++i)
    metric.scale[i] = std::sqrt(given.values[is_matrix ? i * size + i : i]);
  if (!is_positive(metric.scale)) throw refuse("must have positive, finite variances");
  if (!is_matrix || size == 0) return metric;

  std::vector<double> correlation(size * size);
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < size; ++j) {
      const double scales = metric.scale[i] * metric.scale[j];
      correlation[i * size + j] = given.values[i * size + j] / scales;
      if (!(std::abs(given.values[i * size + j] - given.values[j * size + i]) <= 1e-6 * scales)) {
        throw refuse("must be finite and symmetric");
      }
    }
  }
  const Spectrum spectrum = symmetric_spectrum(correlation, dimension);
  if (!is_positive(spectrum.variances)) throw refuse("must be positive definite");
  add_directions(metric, spectrum, by_misfit(spectrum.variances));
  return metric;
}

Metric estimate_metric(MetricSamples samples, const Metric& previous, MetricKind kind,
                       const MetricCosts& costs) {
  const int dimension = previous.dimension();
  if (kind == MetricKind::given) {
    return {centre_columns(samples.positions, dimension), previous.scale, previous.directions,
            previous.stretches};
  }
  Metric metric = estimate_diagonal(samples, previous);
  if (kind == MetricKind::diagonal) return metric;

  const Spectrum spectrum = estimate_spectrum(samples, dimension, kind, costs.budget);
  if (spectrum.variances.empty() || !is_positive(spectrum.variances)) return metric;
  std::vector<std::size_t> order = by_misfit(spectrum.variances);
  if (kind != MetricKind::dense) {
    std::vector<double> variances;
    for (const std::size_t k : order) variances.push_back(spectrum.variances[k]);
    const std::size_t least = kind == MetricKind::low_rank ? 1 : 0;
    order.resize(std::max(least, best_rank(variances, dimension, costs.gradient)));
  }
  add_directions(metric, spectrum, order);
  return metric;
}

}  // namespace warpfrog
