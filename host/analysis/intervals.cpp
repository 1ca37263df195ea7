#include "host/analysis/intervals.hpp"

#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "diagnostics/quantile.hpp"
#include "host/analysis/blocks.hpp"
#include "host/support/error.hpp"
#include "host/support/option_text.hpp"

namespace warpfrog {
namespace {

// Puts the values of these rising ranks in their places, which costs much less than a sort.
void place_ranks(double* first, double* last, std::span<double* const> places) {
  if (places.empty()) return;
  const std::size_t middle = places.size() / 2;
  std::nth_element(first, places[middle], last);
  place_ranks(first, places[middle], places.first(middle));
  place_ranks(places[middle] + 1, last, places.subspan(middle + 1));
}

}  // namespace

void check_interval_mass(double mass) {
  if (!(mass > 0 && mass < 1))
    throw UserError(fmt::format("{} is {}, but must lie between 0 and 1", option_name("interval"), mass));
}

std::vector<double> quantiles_of(std::span<double> values, std::span<const double> probabilities) {
  std::vector<double*> places;
  for (const double probability : probabilities) {
    const auto below = static_cast<std::size_t>(1 + static_cast<double>(values.size() - 1) * probability) - 1;
    for (const std::size_t rank : {below, below + 1}) {
      if (rank < values.size() && (places.empty() || places.back() < &values[rank]))
        places.push_back(&values[rank]);
    }
  }
  place_ranks(values.data(), values.data() + values.size(), places);
  std::vector<double> quantiles;
  for (const double probability : probabilities) {
    quantiles.push_back(diagnostics::Quantile(probability, values.size()).of(values.data()));
  }
  return quantiles;
}

Moments moments_of(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double x : values) squares += (x - mean) * (x - mean);
  return {mean, squares / (count - 1)};
}

Interval interval_of(std::span<double> draws, double mass) {
  const std::size_t failed =
      draws.end() - std::remove_if(draws.begin(), draws.end(), [](double x) { return std::isnan(x); });
  const std::span<double> valid = draws.first(draws.size() - failed);
  // Failures are not at random, so what is left after many would mislead.
  if (valid.empty() || has_lost_too_many(failed, draws.size())) return {.failed = failed};
  const Moments moments = moments_of(valid);
  const std::vector<double> q = quantiles_of(valid, {{(1 - mass) / 2, 0.5, (1 + mass) / 2}});
  return {moments.mean, std::sqrt(moments.variance), q[0], q[1], q[2], failed};
}

std::vector<Interval> intervals_of(Pointwise& source, double mass) {
  const std::size_t rows = source.chains * source.draws;
  std::vector<Interval> intervals(source.observations.size());
  for_each_block(source, [&](std::size_t first, std::size_t count, std::span<double> block) {
    tbb::parallel_for(std::size_t{0}, count, [&](std::size_t k) {
      intervals[first + k] = interval_of(block.subspan(k * rows, rows), mass);
    });
  });
  return intervals;
}

}  // namespace warpfrog
