#include "host/sampling/ensemble.hpp"

#include <algorithm>

#include "host/sampling/huge_pages.hpp"

namespace warpfrog {
namespace {

template <class T>
void keep_last_of(std::vector<T>& items, std::size_t count) {
  if (count < items.size()) items.erase(items.begin(), items.end() - static_cast<std::ptrdiff_t>(count));
}

}  // namespace

void Trace::reserve(std::size_t draws) {
  reserve_in_huge_pages(positions, draws * chains * dimension);
  stats.reserve(draws * chains);
}

void Trace::resize(std::size_t draws) {
  positions.resize(draws * chains * dimension);
  if (has_gradients) gradients.resize(positions.size());
  stats.resize(draws * chains);
}

void Trace::keep_last(std::size_t draws) {
  keep_last_of(positions, draws * chains * dimension);
  keep_last_of(gradients, draws * chains * dimension);
  keep_last_of(stats, draws * chains);
}

void Trace::copy_chain(std::size_t from, std::size_t to) {
  for (std::size_t draw = 0; draw < draws(); ++draw) {
    std::copy_n(position(draw, from), dimension, &positions[row(draw, to) * dimension]);
    if (has_gradients) std::copy_n(gradient(draw, from), dimension, &gradients[row(draw, to) * dimension]);
    stats[row(draw, to)] = stats[row(draw, from)];
  }
}

Progression Ensemble::advance(int draws, int thin, const Tuning& tuning, Trace& trace) {
  const std::size_t first = trace.stats.size();
  trace.resize(trace.draws() + draws);
  const std::vector<double> numbers = metric.packed();
  std::vector<ChainTotals> totals(chains);
  backend.advance({.chains = static_cast<int>(chains),
                   .draws = draws,
                   .thin = thin,
                   .seed = seed,
                   .first_transition = transitions,
                   .tuning = tuning,
                   .metric = {numbers.data(), metric.dimension(), metric.rank()},
                   .starts = positions.data(),
                   .step_sizes = step_sizes.data(),
                   .positions = &trace.positions[first * dimension()],
                   .gradients = trace.has_gradients ? &trace.gradients[first * dimension()] : nullptr,
                   .stats = &trace.stats[first],
                   .totals = totals.data()});

  std::copy_n(trace.position(trace.draws() - 1, 0), positions.size(), positions.begin());
  transitions += draws * thin;
  Progression sum{static_cast<double>(chains) * draws * thin};
  for (std::size_t chain = 0; chain < chains; ++chain) {
    step_sizes[chain] = totals[chain].step_size;
    gradients += totals[chain].gradients;
    sum.acceptance += totals[chain].acceptance;
    sum.divergences += totals[chain].divergences;
    sum.gradients += static_cast<double>(totals[chain].gradients);
  }
  return sum;
}

std::size_t count_superchains(std::size_t chains) {
  // Enough starts to find a second mode, if a fair share of the space drains into it.
  std::size_t count = std::min<std::size_t>(chains, 32);
  while (chains % count != 0) ++count;
  return count;
}

}  // namespace warpfrog
