#include "host/inference/sampling.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "host/inference/chains/method.hpp"
#include "host/inference/chains/walkers.hpp"
#include "host/inference/options.hpp"
#include "host/inference/verdict/assessment.hpp"
#include "host/inference/verdict/run_evidence.hpp"
#include "host/support/stopwatch.hpp"

namespace warpfrog {
namespace {

constexpr double least_draws = 40;

}  // namespace

Sampling::Sampling(ChainSet& chain_set, const Model& model, Warmup& warmup, const Outputs& outputs,
                   const SampleOptions& options, const ProgressCallback& progress, SampleResult& result,
                   std::optional<std::size_t> saved_draws)
    : chain_set_(chain_set),
      model_(model),
      warmup_(warmup),
      outputs_(outputs),
      options_(options),
      progress_(progress),
      result_(result),
      thin_(static_cast<int>(result.thin)),
      pace_(sampler_of(options).pace(chain_set.metric.dimension())),
      memory_(plan_memory(options, chain_set, outputs, first_goal(), saved_draws)),
      kept_(chain_set.kept) {
  kept_.set_storage(memory_.storage);
}

void Sampling::restore(const RunState& state) {
  state_ = state.sampling;
  make_room(std::max(state.draws, static_cast<std::size_t>(first_goal())));
}

void Sampling::step(double piece_draws) {
  if (state_.goal == 0) {
    state_.expected_draws = first_goal();
    aim_at(first_goal());
  } else if (kept_.draws() < state_.goal) {
    extend(piece_draws);
  } else if (options_.draws) {
    review_fixed_draws();
  } else {
    review_convergence();
  }
}

void Sampling::change_goal() {
  state_.keeps_all_draws |= std::exchange(state_.is_finished, false);
  state_.goal = 0;
  const bool goes_on = chain_set_.is_in_launch() && first_goal() > draws();
  state_.launch = {.length = goes_on ? launch_length(static_cast<std::size_t>(first_goal() - draws())) : 0};
}

// Returns how many of this sampler's draws are worth one draw of NUTS.
double Sampling::slowness() const { return std::max(1.0, static_cast<double>(pace_) / thin_); }

double Sampling::first_goal() const {
  return options_.draws ? *options_.draws : std::max(least_draws, std::ceil(options_.ess / chains()));
}

double Sampling::most_draws() const {
  const double for_patience = slowness() * std::max(2000.0, 200 * options_.ess / chains());
  const double for_counters = max_transitions / thin_;  // NOLINT(bugprone-integer-division)
  return std::floor(
      std::min(std::max(first_goal(), std::min(for_patience, memory_.most_draws)), for_counters));
}

void Sampling::report(Progress::Phase phase, std::size_t goal) const {
  const std::size_t thin = thin_;
  if (progress_) progress_({phase, static_cast<int>(chain_set_.chains), kept_.draws() * thin, goal * thin});
}

void Sampling::assess_draws(bool is_last) {
  report(Progress::Phase::summarising, kept_.draws());
  Stopwatch stopwatch;
  RunEvidence evidence = assess(kept_, outputs_, options_, result_);
  add_step_evidence(warmup_.state(), chain_set_, state_.coarse_draws, evidence);
  Verdict& verdict = result_.verdict = judge(result_.summary, evidence);
  // The program's traits cost a trace, and only the advice in a last verdict needs them.
  if (!verdict.converged && (is_last || !verdict.draws_needed)) {
    evidence.program = traits_of(model_, chain_set_);
    verdict = judge(result_.summary, evidence);
  }
  judge_search(warmup_.state().mover, verdict);
  result_.seconds.judging += stopwatch.lap();
}

void Sampling::repeat_the_only_point() {
  const double log_density = chain_set_.backend.evaluate(nullptr, 1).log_densities.front();
  History more{.chains = chain_set_.chains};
  more.stats.assign(static_cast<std::size_t>(std::max(first_goal() - draws(), 0.0)) * chain_set_.chains,
                    {.log_density = log_density, .energy = -log_density, .acceptance = 1});
  kept_.add(more);
  assess_draws();
  state_.is_finished = true;
}

// An even count splits into halves, which makes the summary cheaper.
void Sampling::aim_at(double goal) {
  state_.goal =
      static_cast<std::size_t>(options_.draws ? goal : std::min(2 * std::ceil(goal / 2), most_draws()));
}

void Sampling::review_fixed_draws() {
  if (has_spoilt_draws()) return drop_coarse_draws();
  if (needs_probe_for_verdict()) probe();
  assess_draws();
  state_.is_finished = true;
}

void Sampling::review_convergence() {
  const Stopwatch stopwatch;
  const double ess = rough_ess(kept_, outputs_.stage());
  result_.seconds.judging += stopwatch.seconds();
  const double needed = std::fmax(draws(), draws() * options_.ess / ess);
  const bool is_last = draws() >= most_draws() || (draws() >= 1000 * slowness() && needed > 3 * most_draws());
  state_.expected_draws = is_last ? draws() : std::min(needed, most_draws());
  if (has_spoilt_draws()) {
    drop_coarse_draws();
    return aim_at(std::max(first_goal(), draws()));
  }
  double goal = 1.04 * needed;
  if (needed <= draws() || is_last || may_be_hopeless()) {
    if (needs_probe_for_verdict()) probe();
    assess_draws(is_last);
    state_.is_finished = result_.verdict.converged || !result_.verdict.draws_needed || is_last;
    if (state_.is_finished) return;
    goal = std::max(static_cast<double>(*result_.verdict.draws_needed), draws() + 1);
  }
  // A chain that lingers somewhere for a while makes the need look far greater than it is.
  aim_at(std::min(goal, std::max(4 * first_goal(), 2 * draws())));
}

// A slow run gets an early verdict.
bool Sampling::may_be_hopeless() const { return draws() >= std::max(1000 * slowness(), 8 * first_goal()); }

// Room for more extensions is cheap, since untouched pages cost nothing.
void Sampling::make_room(std::size_t goal) {
  if (kept_.capacity() >= goal) return;
  // A large history reserves all that it could need, because growing by a copy would double the peak.
  const bool is_large = goal * chain_set_.chains * chain_set_.dimension() > 1 << 20;
  const auto most = std::max(static_cast<std::size_t>(most_draws()), goal);
  kept_.reserve(options_.draws ? goal : is_large ? most : std::min(most, 4 * goal));
}

// Runs one piece of a launch. Warm-up is too short to meet rare divergences, so the step may still become
// adaptive here.
void Sampling::extend(double piece_draws) {
  make_room(state_.goal);
  report(Progress::Phase::sampling, state_.goal);
  LaunchState& launch = state_.launch;
  if (launch.done == launch.length) {
    launch = {.length = launch_length(state_.goal - kept_.draws())};
    chain_set_.end_launch();
  }
  const int length = piece_length(launch.length - launch.done, piece_draws);
  launch.gradients += chain_set_.sample(length, thin_, warmup_.sampling_tuning()).gradients;
  launch.done += length;
  if (launch.done < launch.length) return;
  state_.gradients_per_transition = launch.gradients / (chains() * launch.length * thin_);
  answer_divergences();
}

void Sampling::answer_divergences() {
  if (needs_first_probe()) probe();
  const bool is_too_long = warmup_.state().stability.is_exceeded_by(chain_set_.step_sizes.front());
  if ((is_too_long || kept_.divergences() > 0) && warmup_.make_step_adaptive()) {
    state_.coarse_draws = kept_.draws();
    state_.probed_draws = 0;
  }
}

void Sampling::probe() {
  warmup_.measure_stable_step(chain_set_.from_model(draws_for_probe(kept_, state_.coarse_draws)));
  state_.probed_draws = kept_.draws() - state_.coarse_draws;
}

// An adaptive step hides divergences, so the chains must be shown to reach the stiff tails. A probe may
// misjudge their mass by a few times, so it is repeated whenever the draws have grown by a third.
bool Sampling::needs_probe_for_verdict() const {
  const WarmupState& known = warmup_.state();
  if (known.stability.step == 0) return known.max_halvings > 0;
  return known.stability.is_exceeded_by(chain_set_.step_sizes.front()) &&
         3 * (kept_.draws() - state_.coarse_draws) > 4 * state_.probed_draws;
}

// Whether a fixed step shows signs of being too long.
bool Sampling::needs_first_probe() const {
  const WarmupState& known = warmup_.state();
  if (!chain_set_.uses_gradient || chain_set_.dimension() == 0) return false;
  if (known.stability.step > 0 || known.max_halvings > 0) return false;
  // Reading the statistics waits for their copy from a GPU, so routine looks come only as draws double.
  const bool is_due = kept_.divergences(state_.coarse_draws) > 0 || kept_.draws() == state_.goal ||
                      std::bit_width(kept_.draws()) > std::bit_width(kept_.draws() - state_.launch.length);
  return is_due && shows_instability(kept_, state_.coarse_draws);
}

// A stop or a kill loses the piece that is under way. The draws do not depend on where pieces end.
int Sampling::piece_length(int remaining, double wanted) const {
  const double length =
      std::min(wanted, std::min(memory_.longest_piece, static_cast<double>(kept_.longest_launch())) / 1.5);
  if (!(1.5 * length < remaining)) return remaining;
  // Shorter pieces would cost more in launches than they save, unless a card has no room for more.
  const std::size_t whole_turn = draws_per_turn(thin_);
  const int turn =
      static_cast<int>(chain_set_.walkers > 0 ? whole_turn : std::min(whole_turn, kept_.longest_launch()));
  return std::min(remaining, std::max(static_cast<int>(length) / turn, 1) * turn);
}

// Whether the draws with a fixed step would fail the verdict, and may join warm-up instead.
bool Sampling::has_spoilt_draws() const {
  if (state_.coarse_draws == 0 || state_.keeps_all_draws || options_.warmup) return false;
  const double ess = options_.draws ? HUGE_VAL : options_.ess;
  return are_too_many_divergences(kept_.divergences(), state_.expected_draws * chains(), ess) ||
         warmup_.state().stability.is_exceeded_by(kept_.history().stats.front().step_size);
}

void Sampling::drop_coarse_draws() {
  kept_.keep_last(kept_.draws() - state_.coarse_draws);
  state_.dropped_transitions += std::exchange(state_.coarse_draws, 0) * thin_;
}

// Chains wait for the slowest at the end of a launch, and the step can change only between launches. Time
// must play no part in this, or a seed would not repeat its run.
int Sampling::launch_length(std::size_t remaining) const {
  constexpr double work_per_chain = 3e8;
  const double per_draw = thin_ * state_.gradients_per_transition * chain_set_.work_per_gradient();
  // A flat density over integers alone is no work at all.
  const double longest = std::max(work_per_chain / std::max(per_draw, 1.0), 20.0);
  const double launches = std::ceil(static_cast<double>(remaining) / longest);
  return static_cast<int>(std::ceil(static_cast<double>(remaining) / launches));
}

}  // namespace warpfrog
