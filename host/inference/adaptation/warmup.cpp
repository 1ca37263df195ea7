#include "host/inference/adaptation/warmup.hpp"

#include <algorithm>
#include <cmath>

#include "host/inference/adaptation/restarts.hpp"
#include "host/inference/chains/method.hpp"
#include "host/inference/starts/approach.hpp"

namespace warpfrog {
namespace {

// Three rounds of four iterations, over all chains, give the acceptance rate within a few hundredths.
constexpr int tuning_iterations = 12;

// Half-chains of two draws have a disagreement of 1 even in equilibrium, so shorter windows never settle.
constexpr std::size_t least_draws_to_agree = 6;

// Warm-up makes at least this many draws over all chains, so fewer chains run for more iterations.
constexpr std::size_t least_draws = 400;

// Without jitter, a fixed number of steps can make a whole period, and go nowhere.
constexpr double step_jitter = 0.4;

// Lowers the pace so that a warm-up of a given length still has enough iterations for its windows.
int pace_within(int pace, std::optional<int> warmup) {
  return warmup ? std::clamp(*warmup / 100, 1, pace) : pace;
}

// A window is about a quarter as long as the iterations so far.
int window_length(int done) { return std::clamp(done / 8 * 2, 4, 50); }

// Long trajectories are wasted while the metric is poor.
int depth_cap(int done) { return 2 + done / 10; }

// Steps must change by orders of magnitude at first, and later only by a little.
double step_gain(int done) {
  if (done < scattered_iterations) return 1.5;
  return done < 2 * arrival_iterations ? 0.8 : 0.4;
}

// Returns the least thinning that divides `length` and fits `numbers_per_launch`. It keeps two draws or more.
int thinning_for(int length, std::size_t numbers_per_draw) {
  int thin = 1;
  for (int next = 2; next <= length / 2 && numbers_per_draw * (length / thin) > Window::numbers_per_launch;
       ++next) {
    if (length % next == 0) thin = next;
  }
  return thin;
}

}  // namespace

double median(std::vector<double> numbers) {
  const auto middle = numbers.begin() + std::ssize(numbers) / 2;
  std::ranges::nth_element(numbers, middle);
  return *middle;
}

Tuning Adaptation::tuning(int max_depth, double gain) const {
  return {.max_depth = std::min(max_depth, options.depth_limit()),
          .target_accept = state.target_accept,
          .step_gain = options.step_size ? 0 : gain / std::sqrt(pace),
          .steps = options.steps.value_or(0),
          .trajectory = state.trajectory,
          .step_jitter = options.steps && !options.step_size ? step_jitter : 0};
}

Warmup::Warmup(ChainSet& chain_set, const Model& model, const SampleOptions& options,
               const ProgressCallback& progress)
    : shared_{chain_set, model, options, sampler_of(options)}, progress_(progress) {
  const SamplerKind& sampler = shared_.sampler;
  const int dimension = chain_set.metric.dimension();
  shared_.pace = pace_within(sampler.pace(dimension), options.warmup);
  shared_.state = {.target_accept = options.target_accept.value_or(sampler.best_acceptance(dimension)),
                   .trajectory = sampler.trajectory,
                   .restarted = std::vector<std::uint8_t>(chain_set.chains)};
  if (sampler.adapts_trajectory) adapters_.push_back(trajectory_adapter(shared_));
  adapters_.push_back(restarts_adapter(shared_));
  if (!sampler.has_walkers && dimension > 0) adapters_.push_back(metric_adapter(shared_));
  adapters_.push_back(step_size_adapter(shared_));
  // It comes after the others that read the window, which a change of coordinates empties.
  if (chain_set.coordinates != nullptr) adapters_.push_back(latents_adapter(shared_));
  // A window has no integers, so it cannot start a probe of a model with any.
  if (options.warmup && sampler.uses_gradient && dimension > 0 && chain_set.integer_count == 0)
    adapters_.push_back(stable_step_adapter(shared_));
}

void Warmup::step() {
  if (!has_started()) {
    start();
  } else if (state().stage == Stage::exploring) {
    explore();
  } else {
    tune();
  }
  move_on();
}

void Warmup::start() {
  ChainSet& chain_set = shared_.chain_set;
  if (chain_set.uses_gradient && shared_.options.warmup != 0 && chain_set.dimension() > 0)
    approach_posterior(chain_set);
  for (const auto& adapter : adapters_) adapter->start();
  // A length that the user gave is met exactly, even where it is no whole number of iterations.
  if (const int odd = shared_.options.warmup.value_or(0) % shared_.pace; odd > 0) {
    chain_set.warm_up(1, odd, sampling_tuning());
    chain_set.window.keep_last(0);
    shared_.state.transitions += odd;
  }
  shared_.state.stage = Stage::exploring;
}

void Warmup::explore() {
  const int done = state().done, length = window_length(done), left = exploring_length() - done;
  const bool is_last = length + length / 2 > left;
  Window& window = shared_.chain_set.window;
  const std::size_t earlier = window.draws();
  WindowRun run = run_window(is_last ? left : length, depth_cap(done), step_gain(done));
  run.is_last = is_last;
  // The window keeps only the last launch while chains arrive, and later about the last half of warm-up.
  const std::size_t half = run.draws + std::min(earlier, 2 * run.draws + earlier / 4) * 3 / 4;
  window.keep_last(state().done <= arrival_iterations ? run.draws : std::max(half, least_draws_to_agree));

  for (const auto& adapter : adapters_) adapter->after_exploring(run);
  forget_stragglers(shared_.chain_set, state().standings);
}

void Warmup::tune() {
  const int round = shared_.state.round++, rounds = std::max(tuning_rounds(), 1);
  WindowRun run = run_window((tuning_length() + round % rounds) / rounds, shared_.options.depth_limit(),
                             round == 0 ? 0.5 : 0);
  run.is_last = round + 1 == rounds;
  for (const auto& adapter : adapters_) adapter->after_tuning(run, round);
}

// Moves to the next stage when it is due. Unless `warmup` is given, a step that is far off prolongs tuning.
void Warmup::move_on() {
  WarmupState& state = shared_.state;
  if (state.stage == Stage::exploring &&
      (state.done >= exploring_length() || (!shared_.options.warmup && is_settled()))) {
    for (const auto& adapter : adapters_) adapter->finish_exploring();
    state.stage = Stage::tuning;
  }
  if (state.stage != Stage::tuning) return;
  shared_.chain_set.window.keep_last(0);
  const int rounds = state.is_far_off && state.done < max_iterations ? 4 * tuning_rounds() : tuning_rounds();
  if (state.round < rounds) return;
  state.stage = Stage::done;
  shared_.chain_set.window.release();
}

WindowRun Warmup::run_window(int length, int max_depth, double gain) {
  ChainSet& chain_set = shared_.chain_set;
  const int thin = thinning_for(length, chain_set.chains * chain_set.dimension());
  Tuning tuning = shared_.tuning(max_depth, gain);
  for (const auto& adapter : adapters_) adapter->prepare_window(tuning);
  WindowRun run{chain_set.warm_up(length / thin, thin * shared_.pace, tuning), tuning.max_depth,
                static_cast<std::size_t>(length / thin)};
  shared_.state.done += length;
  shared_.state.transitions += static_cast<std::size_t>(length) * shared_.pace;
  report();
  return run;
}

bool Warmup::is_settled() const {
  ChainSet& chain_set = shared_.chain_set;
  const std::size_t draws =
      std::max(least_draws, shared_.sampler.warmup_draws_per_dimension * chain_set.dimension());
  const int done = state().done;
  if (done < std::max(shared_.sampler.least_warmup, static_cast<int>(draws / chain_set.chains))) return false;
  if (chain_set.window.draws() < 4 || !std::ranges::all_of(adapters_, &Adapter::is_settled)) return false;
  const WindowMixing mixing = chain_set.window.mixing();
  // A large metric needs many effective draws. Slow chains give few, and will use the metric for longer.
  const double wanted = std::min(3.0 * chain_set.metric.dimension(), shared_.options.ess);
  const double slowness = std::min(mixing.autocorrelation_time - 2, 4.0);
  if (chain_set.uses_gradient && static_cast<double>(done * chain_set.chains) < wanted * slowness)
    return false;
  return mixing.disagreement < 1;
}

int Warmup::total_length() const {
  return shared_.options.warmup ? *shared_.options.warmup / shared_.pace : max_iterations;
}

int Warmup::tuning_length() const {
  if (!shared_.options.warmup) return tuning_iterations;
  return std::min(std::max(tuning_iterations, total_length() / 8), total_length() / 3);
}

int Warmup::tuning_rounds() const { return std::min(tuning_length(), std::max(3, tuning_length() / 12)); }

Tuning Warmup::sampling_tuning() const {
  Tuning fixed = shared_.tuning(shared_.options.depth_limit(), 0);
  fixed.is_scale_tuned = state().done >= arrival_iterations && !shared_.options.step_size;
  fixed.max_halvings = state().max_halvings;
  return fixed;
}

void Warmup::report() const {
  if (!progress_) return;
  progress_({Progress::Phase::warmup, static_cast<int>(shared_.chain_set.chains), state().transitions,
             static_cast<std::size_t>(shared_.options.warmup.value_or(0))});
}

}  // namespace warpfrog
