#include "host/inference/chains/chain_set.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "host/inference/chains/walkers.hpp"
#include "host/support/stop.hpp"

namespace warpfrog {

void ChainSet::place(std::size_t chain, const double* point) {
  positions.resize(chains * dimension());
  integers.resize(chains * integer_count);
  std::copy_n(point, dimension(), positions.data() + chain * dimension());
  for (std::size_t i = 0; i < integer_count; ++i)
    integers[chain * integer_count + i] = static_cast<int>(point[dimension() + i]);
}

void ChainSet::copy_chain(std::size_t from, std::size_t to) {
  std::copy_n(positions.data() + from * dimension(), dimension(), positions.data() + to * dimension());
  std::copy_n(integers.data() + from * integer_count, integer_count, integers.data() + to * integer_count);
  step_sizes[to] = step_sizes[from];
}

Densities ChainSet::evaluate(const double* points, std::span<const std::size_t> owners) {
  throw_if_stopped();
  gradients += owners.size();
  if (integer_count == 0) return backend.evaluate(points, owners.size());
  const std::size_t width = dimension() + integer_count;
  std::vector<double> rows(owners.size() * width);
  for (std::size_t k = 0; k < owners.size(); ++k) {
    std::copy_n(&integers[owners[k] * integer_count], integer_count,
                std::copy_n(points + k * dimension(), dimension(), &rows[k * width]));
  }
  Densities densities = backend.evaluate(rows.data(), owners.size());
  rows.clear();
  for (const double* row = densities.gradients.data(); rows.size() < owners.size() * dimension();
       row += width)
    rows.insert(rows.end(), row, row + dimension());
  return {std::move(densities.log_densities), std::move(rows)};
}

Progression ChainSet::advance(int draws, int thin, const Tuning& tuning, History& history,
                              std::vector<double>* ends) {
  // Their metric is the identity, which rounds nothing.
  if (walkers > 0) return advance_in_halves(*this, draws, thin, tuning, history);
  const std::size_t first = history.stats.size();
  history.resize(history.draws() + draws);
  const std::size_t held = first - history.spilled * chains;
  const std::vector<double> numbers = metric.packed();
  std::vector<ChainTotals> totals(chains);
  std::vector<double> log_marginals(integer_count > 0 && history.is_warmup ? draws * chains : 0);
  const std::vector<double> whitened = ends ? std::exchange(*ends, positions) : std::vector<double>();
  const bool continues = !whitened.empty();
  int is_stopped = 0;
  const std::stop_callback on_stop(StopScope::token(), [&] { std::atomic_ref<int>(is_stopped).store(1); });
  backend.advance(
      {.chains = static_cast<int>(chains),
       .draws = draws,
       .thin = thin,
       .seed = seed,
       .first_transition = transitions,
       .tuning = tuning,
       .metric = {numbers.data(), metric.dimension(), metric.rank()},
       .starts = continues ? whitened.data() : positions.data(),
       .step_sizes = step_sizes.data(),
       .positions = history.positions.data() + held * dimension(),
       .gradients = history.has_gradients ? history.gradients.data() + first * dimension() : nullptr,
       .stats = history.stats.data() + first,
       .totals = totals.data(),
       .integers = {static_cast<int>(integer_count), integers.data(),
                    history.integers.empty() ? nullptr : history.integers.data() + held * integer_count,
                    log_marginals.empty() ? nullptr : log_marginals.data()},
       .partners = partners,
       .ends = ends ? ends->data() : nullptr,
       .starts_are_whitened = continues,
       .stop = &is_stopped});
  throw_if_stopped();

  for (std::size_t i = 0; i < log_marginals.size(); ++i)
    history.stats[first + i].log_density = log_marginals[i];
  if (draws > 0) std::copy_n(history.position(history.draws() - 1, 0), positions.size(), positions.begin());
  transitions += std::max(draws * thin, 1);
  Progression sum{static_cast<double>(chains) * draws * thin};
  for (std::size_t chain = 0; chain < chains; ++chain) {
    // The whole launch would have known the density at this start, unless integers change there.
    if (continues && integer_count == 0) --totals[chain].gradients;
    step_sizes[chain] = totals[chain].step_size;
    gradients += totals[chain].gradients;
    if (tuning.measures_chees) sum.chees.push_back(totals[chain].chees);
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
