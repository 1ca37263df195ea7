#include "host/inference/sample.hpp"

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <random>
#include <utility>

#include "diagnostics/device_usage.hpp"
#include "host/backends/kernel_check.hpp"
#include "host/inference/adaptation/warmup.hpp"
#include "host/inference/chains/method.hpp"
#include "host/inference/chains/setup.hpp"
#include "host/inference/incidents/report.hpp"
#include "host/inference/options.hpp"
#include "host/inference/resume.hpp"
#include "host/inference/sampling.hpp"
#include "host/inference/starts/given_starts.hpp"
#include "host/inference/starts/starts.hpp"
#include "host/inference/verdict/assessment.hpp"
#include "host/inference/verdict/integer_faults.hpp"
#include "host/inference/verdict/rounding.hpp"
#include "host/inference/verdict/run_evidence.hpp"
#include "host/support/stop.hpp"
#include "host/support/stopwatch.hpp"

namespace warpfrog {
namespace {

constexpr double ess_for_fixed_draws = 400;
constexpr double least_seconds_between_copies = 0.1;
constexpr double longest_piece_seconds = 10;
constexpr std::chrono::milliseconds time_to_generate_after_a_stop(500);

// A run goes in steps, between which all that it knows is a RunState and its kept draws. A step that is
// stopped or that fails may leave anything half done, so the run then falls back on a copy of an earlier
// state.
class Run {
 public:
  Run(const Model& model, const SampleOptions& options, int thin, const SavedRun* saved, RunSaver* saver,
      const ProgressCallback& progress)
      : model_(model),
        options_(options),
        progress_(progress),
        saver_(saver),
        saved_(saved),
        thin_(thin),
        result_{
            Draws{.thin = static_cast<std::size_t>(thin), .variables = kept_variables(model, options.keep)}},
        placement_(place(model, options, thin_)),
        outputs_(model, result_.variables, placement_.backend->device(), options.seed),
        chain_set_(make_chain_set(model, options, placement_)),
        warmup_(chain_set_, model, options, progress),
        sampling_(chain_set_, model, warmup_, outputs_, options, progress, result_,
                  saved ? std::optional(saved->state.draws) : std::nullopt),
        kept_(chain_set_.kept) {}

  SampleResult run() && {
    chain_set_.incidents.watch(model_);
    result_.seconds.compile = stopwatch_.lap();
    result_.device = placement_.device;
    result_.devices = model_.dimension() > 0 ? placement_.devices : 1;
    if (progress_ && !placement_.advice.empty()) progress_({.advice = placement_.advice});
    const std::size_t groups =
        chain_set_.walkers > 0 ? chain_set_.chains / chain_set_.walkers : chain_set_.superchains;
    result_.superchains = groups > 1 ? groups : 0;
    result_.ess_target = options_.draws ? ess_for_fixed_draws : options_.ess;
    if (saved_) restore(*saved_);
    if (!run_or_save()) collect_draws_so_far();
    result_.rejections = report_incidents(chain_set_.incidents, outputs_.incidents(),
                                          result_.chains * result_.draws, result_.verdict);
    outputs_.leave_card();
    result_.positions = kept_.take_history().points();
    result_.values = outputs_.rebased(result_.values, result_.positions);
    result_.moves = describe_moves(safe_.warmup.mover, model_, result_.summary);
    result_.reparameterised = chain_set_.mapped_parameters();
    drop_unkept(outputs_, result_);
    describe_run(saved_state(), result_);
    count_traffic();
    (safe_.draws > 0 ? result_.seconds.sampling : result_.seconds.warmup) = stopwatch_.lap();
    return std::move(result_);
  }

 private:
  // The chains' part of the state stays on their device until it is saved.
  void mark_safe(bool have_chains_moved = true) {
    have_chains_moved ? chain_set_.take_snapshot() : chain_set_.update_snapshot();
    safe_ = {.shape = {placement_.device, placement_.is_single, placement_.chains,
                       continuous_dimension(model_), model_.integers(), thin_},
             .warmup = warmup_.state(),
             .sampling = sampling_.state(),
             .draws = kept_.draws()};
  }

  RunState saved_state() const {
    RunState state = safe_;
    state.chains = chain_set_.download_snapshot();
    return state;
  }

  // Of the first card, with what summaries took of it since the run began.
  SummaryTraffic traffic() const {
    const Traffic& arrays = placement_.backend->device().traffic;
    const SummaryTraffic summaries = summary_traffic();
    return {arrays.bytes + summaries.bytes - earlier_summaries_.bytes,
            arrays.allocations + summaries.allocations - earlier_summaries_.allocations};
  }

  void count_traffic() {
    if (!placement_.backend->device().gpu()) return;
    result_.traffic = {warmup_bytes_, traffic().bytes - warmup_bytes_, traffic().allocations};
  }

  void restore(const SavedRun& saved) {
    const RunState& state = saved.state;
    check_saved_state(state, model_, chain_set_);
    placement_.is_single |= state.shape.is_single;
    chain_set_.gradients = state.chains.gradients;
    if (state.warmup.stage != WarmupState::Stage::starting) {
      chain_set_.restore(state.chains);
      warmup_.restore(state.warmup);
    }
    sampling_.restore(state);
    while (kept_.draws() < state.draws) {
      throw_if_stopped();
      const History part = saved.next_draws();
      check_saved_integers(part.integers, model_);
      kept_.add(part);
    }
    if (saved.has_new_goal) sampling_.change_goal();
  }

  // False if it was stopped.
  bool run_or_save() {
    mark_safe();
    try {
      warmup_.is_done() || has_draws() ? sampling_.report() : warmup_.report();
      if (sampling_.state().is_finished) sampling_.assess_draws();
      while (!sampling_.state().is_finished) {
        pass_safe_point();
        step();
      }
      judge_integers(model_, kept_.history(), *placement_.backend, result_.verdict);
      if (placement_.is_single) judge_rounding(model_, kept_.history(), result_);
      // The last step only judges the draws.
      mark_safe(/*have_chains_moved=*/false);
      return true;
    } catch (const Stopped&) {
      save();
      if (!options_.stop.stop_requested()) throw;
      return false;
    } catch (const UserError&) {
      throw;
    } catch (...) {
      try {
        save();
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first failure is the cause
      }
      throw;
    }
  }

  // The state holds warm-up's window, which a short run should not spend its time copying.
  void pass_safe_point() {
    const bool is_due = saver_ && saver_->is_due();
    if (!is_due && !warmup_.is_done() && since_safe_.seconds() < seconds_to_next_copy_) return;
    since_safe_.lap();
    mark_safe();
    seconds_to_next_copy_ = std::max(least_seconds_between_copies, 50 * since_safe_.lap());
    if (is_due) save();
  }

  void save() const {
    const bool has_its_draws = safe_.sampling.dropped_transitions == sampling_.state().dropped_transitions;
    if (saver_ && has_its_draws && !safe_.sampling.is_finished) saver_->keep(saved_state(), kept_.history());
  }

  void collect_draws_so_far() {
    const StopScope unstoppable({});
    kept_.keep_first(safe_.draws);
    result_.is_complete = false;
    outputs_.hurry_after(time_to_generate_after_a_stop);
    assess(kept_, outputs_, options_, result_);
    if (outputs_.has_hurried())
      result_.verdict.warnings.emplace_back(
          "Until then, generated quantities are NaN where there was no time for them.");
  }

  void step() {
    throw_if_stopped();
    const std::size_t before = transitions();
    const Stopwatch stopwatch;
    if (model_.dimension() == 0) {
      find_starts(chain_set_, model_, options_);
      sampling_.repeat_the_only_point();
    } else if (!warmup_.is_done()) {
      warm_up();
    } else {
      const double seconds = std::min(saver_ ? saver_->interval() : 1, longest_piece_seconds);
      sampling_.step(seconds / (seconds_per_transition_ * thin_));
    }
    if (transitions() > before)
      seconds_per_transition_ = stopwatch.seconds() / static_cast<double>(transitions() - before);
  }

  bool has_draws() const { return kept_.draws() > 0; }

  std::size_t transitions() const { return warmup_.state().transitions + kept_.draws() * thin_; }

  // Draws that precede warm-up are those of a fit that lacks its sampler's state.
  void warm_up() {
    if (!warmup_.has_started() && !has_draws()) {
      find_starts(chain_set_, model_, options_);
    } else if (!warmup_.has_started()) {
      return_to_last_draws();
      // Past any that the fit has used. Walkers count each transition twice.
      chain_set_.transitions = 2 * (sampling_.state().dropped_transitions + transitions()) + 1024;
    }
    warmup_.step();
    if (!warmup_.is_done()) return;
    if (has_draws()) return_to_last_draws();
    result_.seconds.warmup = stopwatch_.lap();
    warmup_bytes_ = traffic().bytes;
  }

  void return_to_last_draws() {
    const DrawTable last = kept_.history().points().thinned(kept_.draws() - 1, 1);
    chain_set_.place(first_indexes(chain_set_.chains), chain_set_.from_model(last.by_row()));
  }

  Stopwatch stopwatch_;
  const Model& model_;
  const SampleOptions& options_;
  const ProgressCallback& progress_;
  RunSaver* saver_;
  const SavedRun* saved_;
  int thin_;
  SampleResult result_;
  Placed placement_;
  Outputs outputs_;
  ChainSet chain_set_;
  Warmup warmup_;
  Sampling sampling_;
  KeptDraws& kept_;
  RunState safe_;
  SummaryTraffic earlier_summaries_ = summary_traffic();
  std::size_t warmup_bytes_ = 0;
  Stopwatch since_safe_;
  double seconds_to_next_copy_ = least_seconds_between_copies;
  double seconds_per_transition_ = HUGE_VAL;
};

}  // namespace

std::uint32_t random_seed() { return std::random_device()(); }

SampleResult sample(const Model& model, const SampleOptions& options, const ProgressCallback& progress) {
  return sample_from(nullptr, model, options, nullptr, progress);
}

SampleResult sample_from(const SavedRun* saved, const Model& model, const SampleOptions& options,
                         RunSaver* saver, const ProgressCallback& progress) {
  check_options(options);
  check_given_starts(model, options.init_values);
  if (progress) progress({Progress::Phase::compiling});
  const SampleOptions settled = saved ? settled_options(options, saved->state.shape) : options;
  const int pace = sampler_of(options).pace(continuous_dimension(model));
  const int thin = settled.thin.value_or(options.draws ? 1 : pace);
  const std::stop_token stop = own_or_ambient(options.stop);
  const auto run = [&] {
    const StopScope scope(stop);
    try {
      return Run(model, settled, thin, saved, saver, progress).run();
    } catch (const Stopped&) {
      if (!options.stop.stop_requested()) throw;
      return stopped_at_the_start();
    } catch (const WrongKernel& error) {
      // The kernels of outputs are checked only after `auto` has chosen a GPU. A saved run has its own
      // device.
      if (saved || settled.device != "auto") throw;
      if (progress) progress({.advice = std::string("using the CPU, since ") + error.what()});
      SampleOptions on_cpu = settled;
      on_cpu.device = "cpu";
      return sample_from(nullptr, model, on_cpu, saver, progress);
    }
  };
  if (!options.threads) return run();
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, *options.threads);
  return tbb::task_arena(*options.threads).execute(run);
}

}  // namespace warpfrog
