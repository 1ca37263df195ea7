#include "host/inference/adaptation/window.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpfrog {

std::vector<std::size_t> trusted_chains(const std::vector<Standing>& standings) {
  std::vector<std::size_t> chains(standings.size());
  std::iota(chains.begin(), chains.end(), 0);
  std::stable_sort(chains.begin(), chains.end(), [&](std::size_t a, std::size_t b) {
    return standings[a].log_density > standings[b].log_density;
  });
  chains.erase(
      std::remove_if(chains.begin() + static_cast<std::ptrdiff_t>((chains.size() + 3) / 4), chains.end(),
                     [&](std::size_t chain) { return standings[chain].is_straggler(); }),
      chains.end());
  std::sort(chains.begin(), chains.end());
  return chains;
}

MetricSamples collect_samples(const History& history, const std::vector<std::size_t>& chains) {
  const std::size_t enough = std::clamp<std::size_t>(8 * history.dimension, 1024, 8192);
  const std::size_t draws = std::min(history.draws(), (enough + chains.size() - 1) / chains.size());
  const std::size_t spacing = history.draws() / draws;
  MetricSamples samples;
  samples.positions.reserve(draws * chains.size() * history.dimension);
  samples.gradients.reserve(samples.positions.capacity());
  for (std::size_t back = 0; back < draws; ++back) {
    for (const std::size_t chain : chains) {
      const double* x = history.position(history.draws() - 1 - back * spacing, chain);
      samples.positions.insert(samples.positions.end(), x, x + history.dimension);
      if (!history.has_gradients) continue;
      const double* g = history.gradient(history.draws() - 1 - back * spacing, chain);
      samples.gradients.insert(samples.gradients.end(), g, g + history.dimension);
    }
  }
  return samples;
}

double disagreement(const History& history) {
  const std::size_t half = history.draws() / 2;
  const std::size_t width = history.dimension + 1;
  const auto length = static_cast<double>(half);
  const auto groups = static_cast<double>(2 * history.chains);
  std::vector<double> origin(history.position(0, 0), history.position(0, 0) + history.dimension);
  origin.push_back(history.log_density(0, 0));
  std::vector<double> sums(width), squares(width), group_squares(width), group(width);
  for (std::size_t index = 0; index < 2 * history.chains; ++index) {
    std::fill(group.begin(), group.end(), 0);
    const std::size_t first = history.draws() - half * (1 + index % 2);
    for (std::size_t draw = first; draw < first + half; ++draw) {
      const double* x = history.position(draw, index / 2);
      for (std::size_t i = 0; i < width; ++i) {
        const double value =
            (i < history.dimension ? x[i] : history.log_density(draw, index / 2)) - origin[i];
        group[i] += value / length;
        squares[i] += value * value / length;
      }
    }
    for (std::size_t i = 0; i < width; ++i) {
      sums[i] += group[i];
      group_squares[i] += group[i] * group[i];
    }
  }
  double worst = 0;
  for (std::size_t i = 0; i < width; ++i) {
    const double between = group_squares[i] - sums[i] * sums[i] / groups;
    if (between > 0) worst = std::max(worst, between / std::abs(squares[i] - group_squares[i]));
  }
  return worst;
}

double autocorrelation_time(const History& history) {
  const auto count = static_cast<double>((history.draws() - 1) * history.chains);
  const double* origin = history.position(0, 0);
  std::vector<double> means(history.dimension), squares(history.dimension), jumps(history.dimension);
  for (std::size_t draw = 1; draw < history.draws(); ++draw) {
    for (std::size_t chain = 0; chain < history.chains; ++chain) {
      const double *x = history.position(draw, chain), *last = history.position(draw - 1, chain);
      for (std::size_t i = 0; i < history.dimension; ++i) {
        means[i] += (x[i] - origin[i]) / count;
        squares[i] += (x[i] - origin[i]) * (x[i] - origin[i]) / count;
        jumps[i] += (x[i] - last[i]) * (x[i] - last[i]) / count;
      }
    }
  }
  double longest = 0;
  for (std::size_t i = 0; i < history.dimension; ++i) {
    if (jumps[i] > 0) longest = std::max(longest, 4 * (squares[i] - means[i] * means[i]) / jumps[i] - 1);
  }
  return longest;
}

}  // namespace warpfrog
