#include "host/inference/chains/window.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "host/support/stop.hpp"
#include "kernels/tasks/all.hpp"

namespace warpfrog {
namespace {

std::size_t count_tiles(std::size_t items, std::size_t tile) { return (items + tile - 1) / tile; }

// Eight samples for each dimension give a dense metric. A thousand give each scale within about 2%.
std::size_t enough_samples(std::size_t dimension) {
  return std::clamp<std::size_t>(8 * dimension, 1024, 8192);
}

}  // namespace

// A window holds the latest launch and about three before it. A launch has at most 50 iterations.
std::size_t Window::usual_capacity(std::size_t chains, std::size_t dimension) {
  return 9 * std::clamp<std::size_t>(numbers_per_launch / (chains * dimension + 1), 2, 50) / 2;
}

Window::Window(Tasks& tasks, const DrawLayout& layout)
    : tasks_(tasks), buffer_(tasks, layout), scratch_(tasks.device()), sampled_rows_(tasks.device()) {}

DrawRows Window::extend(std::size_t draws) {
  const DrawLayout& layout = rows().layout;
  // Allocating on a GPU is slow, so it takes the usual capacity at once. The host takes only what it needs.
  const std::size_t ample = tasks_.device().gpu() ? usual_capacity(layout.chains, layout.dimension) : 0;
  if (draws > 0) buffer_.reserve(std::max(draws_ + draws, ample), draws_);
  draws_ += draws;
  return rows().from(draws_ - draws);
}

// Each copy moves only as many draws as were dropped, so that it does not overlap itself.
void Window::keep_last(std::size_t draws) {
  if (draws >= draws_) return;
  const std::size_t dropped = draws_ - draws;
  for (std::size_t first = 0; first < draws; first += dropped) {
    copy_draws(tasks_, rows().from(first + dropped), rows().from(first), rows().layout.chains,
               std::min(dropped, draws - first));
  }
  draws_ = draws;
}

void Window::release() {
  draws_ = 0;
  buffer_.release();
  scratch_ = DeviceArray<double>(tasks_.device());
}

void Window::assign(const Window& other) {
  draws_ = 0;
  if (other.buffer_.capacity() == 0) release();
  copy_draws(tasks_, other.rows(), extend(other.draws_), rows().layout.chains, other.draws_);
}

void Window::upload(const HostDraws& draws) {
  draws_ = 0;
  extend(draws.stats.size() / rows().layout.chains);
  buffer_.upload(draws);
}

WindowView Window::view(std::size_t last_draws) const {
  const DrawRows last = rows().from(draws_ - last_draws);
  return {last.positions,
          last.gradients,
          last.stats,
          static_cast<i64>(last.layout.chains),
          static_cast<int>(last.layout.dimension),
          static_cast<int>(last_draws)};
}

std::vector<ChainMeasure> Window::measure_chains(std::size_t draws, Backend& backend, const DrawRows& present,
                                                 ConstantRows constants) {
  const WindowView window = view(draws);
  const std::vector<double> numbers = tasks_.results(2 * window.chains, [&](double* results) {
    tasks_.run(MeasureChain{window, results}, window.chains, draws * window.dimension);
    if (!rows().layout.has_gradients) add_probed_volumes(window, backend, present, constants, results);
  });
  std::vector<ChainMeasure> measures(window.chains);
  std::memcpy(measures.data(), numbers.data(), std::span(numbers).size_bytes());
  return measures;
}

// Volumes come from probes of the density, not the draws' spread: a random walk fills a wide mode too slowly.
void Window::add_probed_volumes(const WindowView& window, Backend& backend, const DrawRows& present,
                                ConstantRows constants, double* results) {
  const i64 chains = window.chains;
  const int integers = static_cast<int>(present.layout.integers),
            width = window.dimension + integers + constants.count;
  double* const log_densities = scratch_.at_least(chains * (3 + width));
  double* const points = log_densities + 3 * chains;
  tasks_.run(
      CopyIntegersAsReals{{present.integers, integers}, {points + window.dimension, width}, chains, integers},
      integers > 0 ? chains : 0, integers);
  tasks_.run(CopyRows<double>{{constants.values, constants.count},
                              {points + width - constants.count, width},
                              chains,
                              constants.count},
             constants.count > 0 ? chains : 0, constants.count);
  const auto probe = [&](int coordinate, double side, int place) {
    tasks_.run(PlaceProbe{window, coordinate, side, points, width}, chains, width);
    backend.evaluate_in_memory(points, chains, log_densities + place * chains);
  };
  probe(0, 0, 0);
  for (int i = 0; i < window.dimension; ++i) {
    throw_if_stopped();
    probe(i, -1, 1);
    probe(i, 1, 2);
    tasks_.run(AddProbes{window, i, log_densities, results}, chains, window.draws);
  }
}

WindowMixing Window::mixing() {
  SumColumns by_block{view(draws_)};
  const std::size_t chains = by_block.window.chains, blocks = count_tiles(chains, SumColumns::block);
  const std::size_t width = by_block.columns() * std::size_t{ColumnSums::count};
  double* const partial = scratch_.at_least(blocks * width);
  by_block.sums = reinterpret_cast<ColumnSums*>(partial);
  tasks_.run(by_block, blocks * by_block.tiles(),
             std::min<std::size_t>(chains, SumColumns::block) * draws_ * SumColumns::tile);
  const std::vector<double> totals = tasks_.results(width, [&](double* results) {
    tasks_.run(AddRows{partial, static_cast<i64>(blocks), static_cast<i64>(width), results},
               count_tiles(width, AddRows::tile), blocks * AddRows::tile);
  });

  WindowMixing mixing;
  const auto halves = static_cast<double>(2 * chains), jumps = static_cast<double>((draws_ - 1) * chains);
  for (int column = 0; column < by_block.columns(); ++column) {
    ColumnSums sums{};
    std::memcpy(&sums, &totals[column * std::size_t{ColumnSums::count}], sizeof sums);
    const double between = sums.squared_half_means - sums.half_means * sums.half_means / halves;
    const double within = std::abs(sums.half_mean_squares - sums.squared_half_means);
    if (between > 0) mixing.disagreement = std::max(mixing.disagreement, between / within);
    if (column == by_block.window.dimension || !(sums.squared_jumps > 0)) continue;
    const double spread = sums.squares - sums.values * sums.values / jumps;
    mixing.autocorrelation_time = std::max(mixing.autocorrelation_time, 4 * spread / sums.squared_jumps - 1);
  }
  return mixing;
}

MetricSamples Window::samples(std::span<const std::size_t> chains) {
  const DrawLayout& layout = rows().layout;
  const std::size_t enough = enough_samples(layout.dimension);
  const std::size_t count = std::min(chains.size(), enough),
                    draws = std::min(draws_, count_tiles(enough, count));
  std::vector<int> chosen;
  for (std::size_t back = 0; back < draws; ++back) {
    const std::size_t draw = draws_ - 1 - back * (draws_ / draws);
    for (std::size_t k = 0; k < count; ++k)
      chosen.push_back(static_cast<int>(draw * layout.chains + chains[k * chains.size() / count]));
  }
  sampled_rows_.at_least(2 * enough);
  sampled_rows_.upload(chosen);
  const auto gather = [&](const double* array) {
    const int width = array ? static_cast<int>(layout.dimension) : 0;
    return tasks_.results(chosen.size() * width, [&](double* results) {
      tasks_.run(
          CopyRows<double>{
              {array, width, 0, sampled_rows_.data()}, {results, width}, std::ssize(chosen), width},
          array ? chosen.size() : 0, width);
    });
  };
  return {gather(rows().positions), gather(rows().gradients)};
}

}  // namespace warpfrog
