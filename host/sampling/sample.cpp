#include "host/sampling/sample.hpp"

#include <fmt/core.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <random>
#include <utility>

#include "host/backends/choose.hpp"
#include "host/sampling/assessment.hpp"
#include "host/sampling/given_starts.hpp"
#include "host/sampling/integer_faults.hpp"
#include "host/sampling/integers.hpp"
#include "host/sampling/method.hpp"
#include "host/sampling/options.hpp"
#include "host/sampling/rounding.hpp"
#include "host/sampling/starts.hpp"
#include "host/sampling/walkers.hpp"
#include "host/sampling/warmup.hpp"

namespace warpfrog {
namespace {

constexpr double ess_for_fixed_draws = 400;
constexpr double least_draws = 40;
constexpr double open_ended_bytes = 4e9;

class Stopwatch {
 public:
  // Seconds since the last lap.
  double lap() {
    const auto start = std::exchange(start_, std::chrono::steady_clock::now());
    return std::chrono::duration<double>(start_ - start).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

double physical_memory() {
  return static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
}

struct Placed : Placement {
  std::size_t unsummed_integers;
};

int continuous_dimension(const Model& model) { return model.dimension() - model.integers(); }

bool has_walkers(const Model& model, const SampleOptions& options) {
  return find_method(options) == Method::slice && continuous_dimension(model) > 0;
}

Placed place(const Model& model, const SampleOptions& options, int thin) {
  const Method method = find_method(options);
  // With no continuous parameter a transition does nothing, and slices would have no walkers.
  const bool lacks_walkers = method == Method::slice && !has_walkers(model, options);
  const SamplerKind sampler = sampler_for(lacks_walkers ? Method::metropolis : method);
  std::optional<int> chains = count_given_starts(model, options);
  if (!chains) chains = options.chains;
  if (has_walkers(model, options)) chains = count_walkers(chains, continuous_dimension(model));
  const IntegerPlan plan = trace_with_integers(model);
  RunLength length;
  length.shared_draws = options.draws ? 0 : 2 * options.ess * thin;
  const double half = length.transitions / 2;
  length.transitions =
      (options.warmup ? *options.warmup : half) + (options.draws ? *options.draws : half) * thin;
  const Precision precision = options.precision == "single" ? Precision::single : Precision::full;
  return {choose_backend(plan, sampler, options.device, chains, length, precision),
          static_cast<std::size_t>(plan.unsummed)};
}

Ensemble make_ensemble(const Model& model, const SampleOptions& options, const Placed& placement) {
  const int dimension = continuous_dimension(model);
  const std::size_t chains = placement.chains;
  const bool starts_alone = has_walkers(model, options) || count_given_starts(model, options);
  return {.backend = *placement.backend,
          .seed = options.seed,
          .chains = chains,
          .superchains = starts_alone ? chains : count_superchains(chains),
          .metric = options.metric == MetricKind::given ? given_metric(options.metric_values, dimension)
                                                        : Metric::identity(dimension),
          .integer_count = static_cast<std::size_t>(model.integers()),
          .unsummed_integers = placement.unsummed_integers,
          .walkers = has_walkers(model, options) ? walkers_per_group(chains, dimension) : 0,
          .uses_gradient = sampler_for(find_method(options)).uses_gradient};
}

class Run {
 public:
  Run(const Model& model, const SampleOptions& options, const ProgressCallback& progress)
      : model_(model),
        options_(options),
        progress_(progress),
        pace_(pace_of(find_method(options), continuous_dimension(model))),
        thin_(options.thin.value_or(options.draws ? 1 : pace_)),
        result_{.variables = kept_variables(model, options.keep)},
        placement_(place(model, options, thin_)),
        outputs_(model, result_.variables, *placement_.backend, options.seed),
        ensemble_(make_ensemble(model, options, placement_)),
        warmup_(ensemble_, options, progress),
        trace_(ensemble_.empty_trace(false)) {}

  SampleResult run() && {
    result_.seconds.compile = stopwatch_.lap();
    result_.device = placement_.device;
    const std::size_t groups =
        ensemble_.walkers > 0 ? ensemble_.chains / ensemble_.walkers : ensemble_.superchains;
    result_.superchains = groups > 1 ? groups : 0;
    result_.thin = thin_;
    result_.ess_target = options_.draws ? ess_for_fixed_draws : options_.ess;
    check_memory();
    find_starts(ensemble_, model_, options_);
    if (model_.dimension() == 0) {
      repeat_the_only_point();
    } else {
      warmup_.run();
      result_.seconds.warmup = stopwatch_.lap();
      options_.draws ? sample_fixed_draws() : sample_until_converged();
    }
    judge_integers(model_, trace_, *placement_.backend, result_.verdict);
    if (placement_.is_single) {
      result_.precision = "single";
      judge_rounding(model_, trace_, result_);
    }
    drop_unkept(outputs_, result_);
    result_.positions = take_points(trace_);
    result_.warmup += warmup_.transitions();
    result_.step_size = ensemble_.step_sizes.empty() ? 0 : ensemble_.step_sizes.front();
    result_.metric_rank = ensemble_.metric.rank();
    result_.gradients = ensemble_.gradients;
    result_.restarted_chains = warmup_.restarted_chains();
    result_.seconds.sampling = stopwatch_.lap();
    return std::move(result_);
  }

 private:
  double chains() const { return static_cast<double>(ensemble_.chains); }

  double draws() const { return static_cast<double>(trace_.draws()); }

  // For one draw of every chain. Its statistics are held twice, and take about ten numbers in all.
  double bytes_per_draw() const {
    return chains() * sizeof(double) *
           static_cast<double>(model_.dimension() + outputs_.elements().size() + 10);
  }

  // How many draws are worth one of NUTS.
  double slowness() const { return std::max(1.0, static_cast<double>(pace_) / thin_); }

  double first_goal() const {
    return options_.draws ? *options_.draws : std::max(least_draws, std::ceil(options_.ess / chains()));
  }

  double most_draws() const {
    const double for_patience = slowness() * std::max(2000.0, 200 * options_.ess / chains());
    const double for_memory = std::min(open_ended_bytes, physical_memory() / 2) / bytes_per_draw();
    const double for_counters = max_transitions / thin_;  // NOLINT(bugprone-integer-division)
    return std::floor(std::min(std::max(first_goal(), std::min(for_patience, for_memory)), for_counters));
  }

  void check_memory() const {
    const double needed = first_goal() * bytes_per_draw();
    if (needed <= physical_memory()) return;
    throw UserError(
        fmt::format("{} chains of {:.0f} draws need {:.1f} GB, and this machine has {:.1f} GB. Ask for fewer "
                    "with --chains, --draws or --ess, or for fewer variables with --keep",
                    ensemble_.chains, first_goal(), needed / 1e9, physical_memory() / 1e9));
  }

  void report(Progress::Phase phase, std::size_t goal) const {
    const std::size_t thin = thin_;
    if (progress_) progress_({phase, placement_.chains, trace_.draws() * thin, goal * thin});
  }

  void assess_draws() {
    report(Progress::Phase::summarising, trace_.draws());
    Stopwatch stopwatch;
    assess(trace_, outputs_, *placement_.backend, options_, result_);
    result_.seconds.judging += stopwatch.lap();
  }

  // Without parameters, only the generated quantities vary.
  void repeat_the_only_point() {
    const double log_density = placement_.backend->evaluate(nullptr, 1).log_densities.front();
    trace_.stats.assign(static_cast<std::size_t>(first_goal()) * ensemble_.chains,
                        {.log_density = log_density, .energy = -log_density, .acceptance = 1});
    assess_draws();
  }

  void sample_fixed_draws() {
    expected_draws_ = first_goal();
    extend(*options_.draws);
    while (has_spoilt_draws()) {
      drop_coarse_draws();
      extend(*options_.draws);
    }
    assess_draws();
  }

  void sample_until_converged() {
    double goal = expected_draws_ = first_goal();
    while (true) {
      // An even count splits into halves, which makes the summary cheaper.
      extend(static_cast<std::size_t>(std::min(2 * std::ceil(goal / 2), most_draws())));
      Stopwatch stopwatch;
      const double ess = rough_ess(trace_, 0, *placement_.backend);
      result_.seconds.judging += stopwatch.lap();
      const double needed = std::fmax(draws(), draws() * options_.ess / ess);
      const bool is_last =
          draws() >= most_draws() || (draws() >= 1000 * slowness() && needed > 3 * most_draws());
      expected_draws_ = is_last ? draws() : std::min(needed, most_draws());
      if (has_spoilt_draws() || is_better_without_coarse_draws(ess)) {
        drop_coarse_draws();
        goal = std::max(first_goal(), draws());
        continue;
      }
      if (needed <= draws() || is_last || may_be_hopeless()) {
        assess_draws();
        if (result_.verdict.converged || !result_.verdict.draws_needed || is_last) return;
        goal = std::max(static_cast<double>(*result_.verdict.draws_needed), draws() + 1);
      } else {
        goal = 1.04 * needed;
      }
      // A chain that lingers somewhere for a while makes the need look far greater than it is.
      goal = std::min(goal, std::max(4 * first_goal(), 2 * draws()));
    }
  }

  // A run that is slow is worth a verdict on the way, unless draws that may yet be dropped would decide it.
  bool may_be_hopeless() const {
    return coarse_draws_ == 0 && draws() >= std::max(1000 * slowness(), 8 * first_goal());
  }

  // Warm-up is too short to meet rare divergences, so the step may still shrink a few times here.
  void extend(std::size_t goal) {
    // Room for more extensions is cheap, since untouched pages cost nothing.
    if (trace_.stats.capacity() < goal * ensemble_.chains) {
      trace_.reserve(options_.draws ? goal : std::min(4 * goal, static_cast<std::size_t>(most_draws())));
    }
    while (trace_.draws() < goal) {
      report(Progress::Phase::sampling, goal);
      const Progression launch =
          ensemble_.advance(launch_length(goal - trace_.draws()), thin_, warmup_.sampling_tuning(), trace_);
      gradients_per_transition_ = launch.gradients / launch.transitions;
      if (!options_.warmup && diverges_too_often(coarse_draws_, draws()) && warmup_.shrink_step()) {
        coarse_draws_ = trace_.draws();
      }
    }
  }

  // Whether the draws from `first` on have more than their share of the divergences that the verdict will
  // allow, if there are no more before draw `end`.
  bool diverges_too_often(std::size_t first, double end) const {
    const double length = end - static_cast<double>(first);
    const double ess = options_.draws ? HUGE_VAL : options_.ess * length / std::max(end, expected_draws_);
    return are_too_many_divergences(count_divergences(trace_, first), length * chains(), ess);
  }

  bool has_spoilt_draws() const { return coarse_draws_ > 0 && diverges_too_often(0, expected_draws_); }

  bool is_better_without_coarse_draws(double ess) const {
    return coarse_draws_ > 0 && ess < options_.ess && trace_.draws() >= 2 * coarse_draws_ &&
           rough_ess(trace_, coarse_draws_, *placement_.backend) > ess;
  }

  void drop_coarse_draws() {
    trace_.keep_last(trace_.draws() - coarse_draws_);
    result_.warmup += std::exchange(coarse_draws_, 0) * thin_;
  }

  // Chains wait for the slowest at the end of a launch, and progress is seen only between launches. Time must
  // play no part in this, or a seed would not repeat its run.
  int launch_length(std::size_t remaining) const {
    constexpr double work_per_chain = 3e8;
    const double per_draw = thin_ * gradients_per_transition_ * ensemble_.work_per_gradient();
    // A flat density over integers alone is no work at all.
    const double longest = std::max(work_per_chain / std::max(per_draw, 1.0), 20.0);
    const double launches = std::ceil(static_cast<double>(remaining) / longest);
    return static_cast<int>(std::ceil(static_cast<double>(remaining) / launches));
  }

  Stopwatch stopwatch_;
  const Model& model_;
  const SampleOptions& options_;
  const ProgressCallback& progress_;
  int pace_;
  int thin_;
  SampleResult result_;
  Placed placement_;
  Outputs outputs_;
  Ensemble ensemble_;
  Warmup warmup_;
  Trace trace_;
  std::size_t coarse_draws_ = 0;  // made before the step last shrank
  double expected_draws_ = 0;
  double gradients_per_transition_ = 30;
};

}  // namespace

std::uint32_t random_seed() { return std::random_device()(); }

SampleResult sample(const Model& model, const SampleOptions& options, const ProgressCallback& progress) {
  check_options(options);
  check_given_starts(model, options.init_values);
  if (progress) progress({Progress::Phase::compiling});
  const auto run = [&] { return Run(model, options, progress).run(); };
  if (!options.threads) return run();
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, *options.threads);
  return tbb::task_arena(*options.threads).execute(run);
}

}  // namespace warpfrog
