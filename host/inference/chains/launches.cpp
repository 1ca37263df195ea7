// The members of ChainSet that run the sampler.
#include <algorithm>
#include <atomic>

#include "host/inference/chains/chain_set.hpp"
#include "host/inference/latents/coordinates.hpp"
#include "host/support/stop.hpp"
#include "kernels/tasks/rows.hpp"

namespace warpfrog {

Progression ChainSet::warm_up(int draws, int thin, const Tuning& tuning) {
  has_ends_ = false;
  is_warmup_ = true;
  return advance(draws, thin, tuning, window.extend(draws), false);
}

void ChainSet::try_steps(int count, const Tuning& tuning) {
  spare_.reserve(1);
  copy_draws(tasks_, present(), spare_.rows(), chains, 1);
  warm_up(1, count, tuning);
  window.keep_last(0);
  copy_draws(tasks_, spare_.rows(), present(), chains, 1);
}

Progression ChainSet::sample(int draws, int thin, const Tuning& tuning) {
  is_warmup_ = false;
  Progression sum;
  kept.add(draws, [&](const DrawRows& to) {
    sum = advance(draws, thin, tuning, to, true);
    if (is_mapped())
      coordinates->mapping()->convert(Mapping::Direction::to_model, tasks_, to.positions, draws * chains,
                                      to.stats);
  });
  return sum;
}

Progression ChainSet::advance(int draws, int thin, const Tuning& tuning, const DrawRows& to, bool is_piece) {
  // Walkers need not save whitened end points: their metric is the identity, which rounds nothing.
  if (walkers > 0) return advance_in_halves(draws, thin, tuning, to);
  Progression sum;
  launch({.present = present(),
          .step_sizes = step_sizes,
          .constants = constants,
          .is_piece = is_piece && dimension() > 0},
         draws, thin, tuning, to, sum);
  return sum;
}

void ChainSet::launch(const Group& group, int draws, int thin, const Tuning& tuning, const DrawRows& to,
                      Progression& sum) {
  const std::size_t count = group.step_sizes.size(), rows = count * draws;
  // The metric is uploaded only when it changes, because a dense one is large and is fixed after warm-up.
  if (std::vector<double> numbers = metric.packed(); numbers != uploaded_metric_) {
    metric_numbers_.assign(numbers);
    uploaded_metric_ = std::move(numbers);
  }
  // Draws that lack the integers get the log density with those summed out.
  const bool sums_out = integer_count > 0 && to.integers == nullptr && draws > 0;
  const bool continues = group.is_piece && has_ends_;
  int is_stopped = 0;
  const std::stop_callback on_stop(StopScope::token(), [&] { std::atomic_ref<int>(is_stopped).store(1); });
  const Launch job =
      incidents.prepared({.chains = static_cast<int>(count),
                          .draws = draws,
                          .thin = thin,
                          .seed = seed,
                          .first_transition = transitions,
                          .tuning = tuning,
                          .metric = {metric_numbers_.data(), metric.dimension(), metric.rank()},
                          .starts = continues ? ends().positions : group.present.positions,
                          .step_sizes = launch_steps_.assign(group.step_sizes),
                          .positions = to.positions,
                          .gradients = to.gradients,
                          .stats = to.stats,
                          .totals = totals_.at_least(count),
                          .integers = {static_cast<int>(integer_count), group.present.integers, to.integers,
                                       sums_out ? log_marginals_.at_least(rows) : nullptr},
                          .constants = upload_constants(group.constants),
                          .partners = group.partners,
                          .ends = group.is_piece ? ends().positions : nullptr,
                          .starts_are_whitened = continues,
                          .stop = &is_stopped});
  backend.advance(job);
  throw_if_stopped();
  has_ends_ = group.is_piece;
  transitions += std::max(draws * thin, 1);

  if (sums_out) {
    const RowsOf<double> log_densities{reinterpret_cast<double*>(to.stats),
                                       sizeof(DrawStats) / sizeof(double)};
    tasks_.run(CopyRows<double>{{log_marginals_.data(), 1}, log_densities, static_cast<i64>(rows), 1}, rows,
               1);
  }
  // The launch itself leaves the present integers up to date.
  if (draws > 0)
    copy_draws(tasks_, to.from(draws - 1), {group.present.layout, group.present.positions}, count, 1);

  host_totals_.resize(count);
  totals_.download(host_totals_);
  incidents.review(job, host_totals_, is_warmup_,
                   [&](std::vector<double> point) { return to_model(std::move(point)); });
  sum.transitions += static_cast<double>(rows) * thin;
  double acceptance = 0;
  for (std::size_t chain = 0; chain < count; ++chain) {
    const ChainTotals& own = host_totals_[chain];
    // An uncut launch would not evaluate this start again (unless it has integers), so it is not counted.
    const i64 own_gradients = own.gradients - (continues && integer_count == 0);
    group.step_sizes[chain] = own.step_size;
    gradients += own_gradients;
    if (tuning.measures_chees) sum.chees.push_back(own.chees);
    acceptance += own.acceptance;
    sum.divergences += own.divergences;
    sum.gradients += static_cast<double>(own_gradients);
  }
  sum.acceptance += acceptance;
}

}  // namespace warpfrog
