#include "host/inference/adaptation/warmup.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/inference/adaptation/trajectory.hpp"
#include "host/inference/adaptation/window.hpp"
#include "host/inference/chains/walkers.hpp"
#include "host/inference/starts/approach.hpp"

namespace warpfrog {
namespace {

constexpr double highest_target_accept = 0.98;
constexpr int tuning_iterations = 12;

// Until then, chains are too far apart for one step size, or for correlations to mean anything.
constexpr int scattered_iterations = 12;
constexpr int arrival_iterations = 20;

// Halves of two draws disagree by 1 even in equilibrium, so the windows of a large run would never
// settle.
constexpr std::size_t least_draws_to_agree = 6;

// Over times up to half a period, successive draws from a normal are uncorrelated. ChEES peaks a little
// sooner.
constexpr double hmc_trajectory = math::pi;
constexpr double first_chees_trajectory = 2;

// Without it, a fixed number of steps can make a whole period, and go nowhere.
constexpr double step_jitter = 0.4;

// A warm-up of a given length needs enough iterations for its windows.
int pace_within(int pace, std::optional<int> warmup) {
  return warmup ? std::clamp(*warmup / 100, 1, pace) : pace;
}

double median(std::vector<double> numbers) {
  const auto middle = numbers.begin() + static_cast<std::ptrdiff_t>(numbers.size() / 2);
  std::nth_element(numbers.begin(), middle, numbers.end());
  return *middle;
}

int window_length(int done) { return std::clamp(done / 8 * 2, 4, 50); }

// Long trajectories are wasted while the metric is poor.
int depth_cap(int done) { return 2 + done / 10; }

double step_gain(int done) {
  if (done < scattered_iterations) return 1.5;
  return done < 2 * arrival_iterations ? 0.8 : 0.4;
}

// A window keeps at least two draws, and beyond that only as many as fit in a few tens of megabytes.
int thinning_for(int length, std::size_t numbers_per_draw) {
  int thin = 1;
  for (int next = 2; next <= length / 2 && numbers_per_draw * (length / thin) > std::size_t{1} << 21;
       ++next) {
    if (length % next == 0) thin = next;
  }
  return thin;
}

}  // namespace

Warmup::Warmup(ChainSet& chain_set, const SampleOptions& options, const ProgressCallback& progress)
    : chain_set_(chain_set),
      options_(options),
      progress_(progress),
      method_(find_method(options)),
      pace_(pace_within(pace_of(method_, chain_set.metric.dimension()), options.warmup)),
      state_{.target_accept =
                 options.target_accept.value_or(best_acceptance(method_, chain_set.metric.dimension())),
             .trajectory = method_ == Method::chees ? first_chees_trajectory : hmc_trajectory,
             .recent = chain_set.empty_history(true),
             .restarted = std::vector<std::uint8_t>(chain_set.chains)} {}

void Warmup::restore(WarmupState state) {
  History recent = chain_set_.empty_history(true);
  recent.positions = std::move(state.recent.positions);
  recent.gradients = std::move(state.recent.gradients);
  recent.stats = std::move(state.recent.stats);
  state_ = std::move(state);
  state_.recent = std::move(recent);
}

void Warmup::step() {
  if (state_.stage == Stage::starting) {
    start();
  } else if (state_.stage == Stage::exploring) {
    const int length = window_length(state_.done), left = exploring_length() - state_.done;
    const bool is_last = length + length / 2 > left;
    explore(is_last ? left : length, is_last);
  } else {
    tune_step();
  }
  move_on();
}

void Warmup::start() {
  if (chain_set_.uses_gradient && options_.warmup != 0 && chain_set_.dimension() > 0)
    approach_posterior(chain_set_);
  if (chain_set_.uses_gradient) guess_metric();
  guess_steps();
  if (const int odd = options_.warmup.value_or(0) % pace_; odd > 0) {
    History discarded = chain_set_.empty_history(false);
    chain_set_.advance(1, odd, sampling_tuning(), discarded);
    state_.transitions += odd;
  }
  state_.stage = Stage::exploring;
}

// Where the length of warm-up is open, tuning goes on while the step is far off.
void Warmup::move_on() {
  if (state_.stage == Stage::exploring &&
      (state_.done >= exploring_length() || (!options_.warmup && is_settled()))) {
    state_.standings.clear();
    pool_steps();
    state_.stage = Stage::tuning;
  }
  if (state_.stage != Stage::tuning) return;
  state_.recent = chain_set_.empty_history(true);
  const int rounds =
      state_.is_far_off && state_.done < max_iterations ? 4 * tuning_rounds() : tuning_rounds();
  if (state_.round >= rounds) state_.stage = Stage::done;
}

int Warmup::total_length() const { return options_.warmup ? *options_.warmup / pace_ : max_iterations; }

int Warmup::tuning_length() const {
  if (!options_.warmup) return tuning_iterations;
  return std::min(std::max(tuning_iterations, total_length() / 8), total_length() / 3);
}

int Warmup::tuning_rounds() const { return std::min(tuning_length(), std::max(3, tuning_length() / 12)); }

// As if the starts were draws of variance 1.
void Warmup::guess_metric() {
  const std::size_t dimension = chain_set_.dimension();
  if (options_.metric == MetricKind::given || options_.step_size || dimension == 0) return;
  const std::size_t count = std::min<std::size_t>(chain_set_.superchains, 32);
  std::vector<double> points;
  std::vector<std::size_t> owners;
  for (std::size_t i = 0; i < count; ++i) {
    owners.push_back(i * (chain_set_.chains / count));
    const double* start = &chain_set_.positions[owners.back() * dimension];
    points.insert(points.end(), start, start + dimension);
  }
  const Densities densities = chain_set_.evaluate(points.data(), owners);
  std::vector<double> slopes(count);
  for (std::size_t i = 0; i < dimension; ++i) {
    for (std::size_t k = 0; k < count; ++k) slopes[k] = std::abs(densities.gradients[k * dimension + i]);
    chain_set_.metric.scale[i] = 1 / std::sqrt(std::clamp(median(slopes), 1.0, 1e20));
  }
}

// By the shortest transitions, after which the chains go back to their starts.
void Warmup::guess_steps() {
  chain_set_.step_sizes.assign(chain_set_.chains, options_.step_size.value_or(0.25));
  if (options_.step_size) return;
  const std::vector<double> starts = chain_set_.positions;
  const std::vector<int> integers = chain_set_.integers;
  History discarded = chain_set_.empty_history(false);
  chain_set_.advance(1, 8, {1, state_.target_accept, 2}, discarded);
  chain_set_.positions = starts;
  chain_set_.integers = integers;
}

Tuning Warmup::tuning(int max_depth, double gain) const {
  return {.max_depth = std::min(max_depth, options_.depth_limit()),
          .target_accept = state_.target_accept,
          .step_gain = options_.step_size ? 0 : gain / std::sqrt(pace_),
          .steps = options_.steps.value_or(0),
          .trajectory = state_.trajectory,
          .step_jitter = options_.steps && !options_.step_size ? step_jitter : 0};
}

Tuning Warmup::sampling_tuning() const {
  Tuning fixed = tuning(options_.depth_limit(), 0);
  fixed.is_scale_tuned = state_.done >= arrival_iterations && !options_.step_size;
  return fixed;
}

void Warmup::adapt_chees(const Progression& window, int max_depth) {
  std::vector<Chees> trusted;
  for (std::size_t chain = 0; chain < window.chees.size(); ++chain) {
    if (state_.standings.empty() || !state_.standings[chain].is_straggler())
      trusted.push_back(window.chees[chain]);
  }
  // Beyond these, the time no longer changes the number of steps.
  const double step = median(chain_set_.step_sizes);
  const double longest = std::max(first_chees_trajectory, 2 * step * (1 << max_depth));
  state_.trajectory = std::clamp(adapt_trajectory(state_.trajectory, trusted), step, longest);
}

Progression Warmup::advance(int length, int max_depth, double gain) {
  const int thin = thinning_for(length, chain_set_.positions.size());
  Tuning trial = tuning(max_depth, gain);
  trial.measures_chees = method_ == Method::chees && state_.done >= scattered_iterations;
  Progression window = chain_set_.advance(length / thin, thin * pace_, trial, state_.recent);
  if (trial.measures_chees) adapt_chees(window, trial.max_depth);
  state_.done += length;
  state_.transitions += static_cast<std::size_t>(length) * pace_;
  report();
  return window;
}

void Warmup::report() const {
  if (!progress_) return;
  progress_({Progress::Phase::warmup, static_cast<int>(chain_set_.chains), state_.transitions,
             static_cast<std::size_t>(options_.warmup.value_or(0))});
}

void Warmup::explore(int length, bool is_last) {
  const std::size_t earlier = state_.recent.draws();
  const Progression window = advance(length, depth_cap(state_.done), step_gain(state_.done));
  // A chain's own rule shrinks its step quickly, but grows it slowly.
  if (slack(window) > 4) correct_steps(window);
  const std::size_t latest = state_.recent.draws() - earlier;
  // Only the latest window counts while chains are arriving, and later about the latest half of warm-up.
  const std::size_t half = latest + std::min(earlier, 2 * latest + earlier / 4) * 3 / 4;
  const std::size_t enough = std::min(earlier + latest, least_draws_to_agree);
  state_.recent.keep_last(state_.done <= arrival_iterations ? latest : std::max(half, enough));

  const std::vector<Standing> before =
      std::exchange(state_.standings, rank_chains(chain_set_, state_.recent, latest));
  restart_stuck(before, is_last);
  update_metric(window.gradients);
  forget_stragglers();
  if (state_.done >= scattered_iterations) pool_steps();
}

// A straggler that is catching up may be on its way to a mode that no other chain has found, and a lone
// leader may be in a poor one, so both get time.
void Warmup::restart_stuck(const std::vector<Standing>& before, bool is_last) {
  const auto stragglers = static_cast<std::size_t>(std::count_if(
      state_.standings.begin(), state_.standings.end(), [](const Standing& s) { return s.is_straggler(); }));
  const int patience = 4 * stragglers > 3 * chain_set_.chains ? 3 * arrival_iterations : arrival_iterations;
  if (before.empty() || state_.done < (is_last ? scattered_iterations : patience)) return;
  std::vector<std::size_t> stuck;
  for (std::size_t chain = 0; chain < chain_set_.chains; ++chain) {
    const Standing& now = state_.standings[chain];
    const double climb = now.log_density - before[chain].log_density;
    const bool is_arriving =
        now.deficit < 2 * climb && now.deficit < 1000 + 10 * chain_set_.metric.dimension();
    if (now.is_straggler() && (is_last || !is_arriving)) stuck.push_back(chain);
  }
  const std::vector<std::size_t> donors = choose_donors(stuck, state_.standings, chain_set_.superchains);
  for (std::size_t k = 0; k < stuck.size(); ++k) {
    const std::size_t from = donors[k], to = stuck[k];
    chain_set_.copy_chain(from, to);
    state_.recent.copy_chain(from, to);
    state_.standings[to] = state_.standings[from];
    state_.restarted[to] = true;
    state_.last_restart = state_.done;
  }
  if (chain_set_.walkers > 0) scatter_walkers(chain_set_, stuck);
}

// What they met on the way must not shape the metric once they have arrived.
void Warmup::forget_stragglers() {
  std::vector<std::size_t> stragglers;
  for (std::size_t chain = 0; chain < chain_set_.chains; ++chain) {
    if (state_.standings[chain].is_straggler()) stragglers.push_back(chain);
  }
  const std::vector<std::size_t> donors = choose_donors(stragglers, state_.standings, chain_set_.superchains);
  for (std::size_t k = 0; k < stragglers.size(); ++k) state_.recent.copy_chain(donors[k], stragglers[k]);
}

void Warmup::update_metric(double gradients) {
  if (method_ == Method::slice || chain_set_.dimension() == 0) return;
  MetricSamples samples = collect_samples(state_.recent, trusted_chains(state_.standings));
  if (samples.positions.size() < 4 * chain_set_.dimension()) return;
  const bool is_scattered = state_.done < scattered_iterations && options_.metric != MetricKind::given;
  const MetricKind kind = is_scattered ? MetricKind::diagonal : options_.metric;
  // The host does its linear algebra on one thread, and far slower than a back end runs gradients.
  const double work = chain_set_.work_per_gradient();
  const double spent = std::min(gradients, 1e5) * work;
  chain_set_.metric =
      estimate_metric(std::move(samples), chain_set_.metric, kind, {work, 0.05 * spent + 2e6});
}

// Stragglers keep their own steps, without which they could not move at all.
void Warmup::pool_steps() {
  if (options_.step_size) return;
  const auto shares = [&](std::size_t chain) {
    return state_.standings.empty() || !state_.standings[chain].is_straggler();
  };
  std::vector<double> steps;
  for (std::size_t chain = 0; chain < chain_set_.chains; ++chain) {
    if (shares(chain)) steps.push_back(chain_set_.step_sizes[chain]);
  }
  // The bounds hold where the density is flat, or where no step is ever accepted.
  const double pooled = std::clamp(median(steps), 1e-12, 1e3);
  for (std::size_t chain = 0; chain < chain_set_.chains; ++chain) {
    if (shares(chain)) chain_set_.step_sizes[chain] = pooled;
  }
}

// A metric of many dimensions needs many effective draws. Slow chains give few, and will use it for long.
bool Warmup::deserves_longer() const {
  if (!chain_set_.uses_gradient) return false;
  const double wanted = std::min(3.0 * chain_set_.metric.dimension(), options_.ess);
  const double slowness = std::min(autocorrelation_time(state_.recent) - 2, 4.0);
  return static_cast<double>(state_.done * chain_set_.chains) < wanted * slowness;
}

bool Warmup::is_settled() const {
  // Few chains need longer to learn as much.
  const std::size_t draws =
      std::max<std::size_t>(400, method_ == Method::metropolis ? 40 * chain_set_.dimension() : 0);
  const int least =
      std::max<int>(method_ == Method::chees ? 60 : 30, static_cast<int>(draws / chain_set_.chains));
  if (state_.done < least || state_.done < state_.last_restart + 10 || state_.recent.draws() < 4)
    return false;
  if (deserves_longer()) return false;
  return std::none_of(state_.standings.begin(), state_.standings.end(),
                      [](const Standing& s) { return s.is_straggler(); }) &&
         disagreement(state_.recent) < 1;
}

// How many times more rejection the target allows than the window had. Where the target is low, odds say
// more.
double Warmup::slack(const Progression& window) const {
  if (options_.step_size) return 1;
  const double ratio = (1 - state_.target_accept) / std::max(1 - window.acceptance_rate(), 1e-6);
  return chain_set_.uses_gradient ? ratio : ratio * window.acceptance_rate() / state_.target_accept;
}

// The rate of rejection grows as the square of the step, or faster near the limit of stability.
void Warmup::correct_steps(const Progression& window) {
  const double trust = window.transitions / (window.transitions + 20);
  const double factor = std::pow(std::clamp(slack(window), 0.2, 30.0), 0.35 * trust);
  for (double& step : chain_set_.step_sizes) step *= factor;
}

// One round, under the final metric. Chains first find the step for themselves, and then all try the same
// one.
void Warmup::tune_step() {
  const int round = state_.round++, rounds = std::max(tuning_rounds(), 1);
  const Progression window =
      advance((tuning_length() + round % rounds) / rounds, options_.depth_limit(), round == 0 ? 0.5 : 0);
  state_.is_far_off = !options_.warmup && (slack(window) > 2 || slack(window) < 0.5);
  if (round > 0) {
    correct_steps(window);
    if (window.divergences > std::max(1.0, 0.01 * window.transitions)) shrink_step();
  }
  pool_steps();
}

bool Warmup::shrink_step() {
  if (options_.step_size || options_.target_accept || state_.target_accept >= highest_target_accept)
    return false;
  constexpr double factor = 0.75;
  state_.target_accept = 1 - (1 - state_.target_accept) * factor * factor;
  for (double& step : chain_set_.step_sizes) step *= factor;
  return true;
}

}  // namespace warpfrog
