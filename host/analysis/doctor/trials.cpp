#include "host/analysis/doctor/trials.hpp"

#include <fmt/core.h>

#include <cmath>
#include <random>

#include "diagnostics/loo.hpp"
#include "host/analysis/doctor/known_posteriors.hpp"
#include "host/backends/cost.hpp"
#include "host/backends/cuda/driver.hpp"
#include "host/backends/forced_regime.hpp"
#include "host/backends/gpus.hpp"
#include "host/backends/samplers.hpp"
#include "host/inference/sample.hpp"
#include "host/support/stop.hpp"
#include "host/support/stopwatch.hpp"
#include "host/toolchain/toolchain.hpp"

namespace warpfrog {
namespace {

// A correct sampler misses by more than this about once in a million numbers.
constexpr double most_standard_errors = 5;
// With fewer effective draws, the standard errors are too wide and too uncertain to mean much.
constexpr double least_ess = 50;

std::string judge_moments(const KnownPosterior& known, const SampleResult& result) {
  double worst = 0;
  for (std::size_t k = 0; k < known.outputs.size(); ++k) {
    const auto [mean, sd] = known.outputs[k];
    const std::string& name = result.summary.at(k).name;
    const Summary& got = result.summary.at(k).summary;
    if (!(got.ess_bulk >= least_ess))
      throw std::runtime_error(fmt::format("{} has only {:.0f} effective draws", name, got.ess_bulk));
    for (const double error : {(got.mean - mean) / got.mcse_mean, (got.sd - sd) / got.mcse_sd}) {
      worst = std::max(worst, std::abs(error));
      if (std::abs(error) <= most_standard_errors) continue;
      throw std::runtime_error(
          fmt::format("{} has mean {:.4g} and sd {:.4g}, but should have {:.4g} and {:.4g}", name, got.mean,
                      got.sd, mean, sd));
    }
  }
  return fmt::format("within {:.1f} standard errors", worst);
}

// Compares the host's and the GPU's ranks, quantiles and Pareto tails, which need sorts. The series are long
// enough to be cut into parts.
std::string compare_summaries() {
  constexpr std::size_t variables = 3, chains = 64, draws = 301;
  std::mt19937_64 random;
  std::normal_distribution<double> normal;
  std::vector<double> numbers(variables * chains * draws);
  for (std::size_t i = 1; i < numbers.size(); ++i) numbers[i] = 0.5 * numbers[i - 1] + normal(random);
  const DrawsView view = DrawsView::dense(numbers.data(), variables, chains, draws);
  const auto statistics = [&](bool use_device) {
    std::vector<double> all;
    for (const Summary& s : summarize(view, {.use_device = use_device}))
      all.insert(all.end(), {s.mean, s.sd, s.q5, s.hdi_high, s.rhat, s.ess_bulk, s.ess_tail, s.mcse_sd});
    for (const ObservationLoo& one : pointwise_loo({view}, use_device))
      all.insert(all.end(), {one.elpd_loo, one.pareto_k, one.p_waic});
    return all;
  };
  const std::vector<double> got = statistics(true), want = statistics(false);
  for (std::size_t i = 0; i < want.size(); ++i) {
    if (std::abs(got[i] - want[i]) <= 1e-8 * (1 + std::abs(want[i]))) continue;
    throw std::runtime_error(
        fmt::format("statistic {} is {:.9g} on the card, and {:.9g} on the host", i + 1, got[i], want[i]));
  }
  return "the same as the host's";
}

class Trials {
 public:
  explicit Trials(const std::function<void(const std::string&)>& on_device) : on_device_(on_device) {}

  void run_on_cpu() {
    on_device_("cpu");
    for (const SamplerKind& sampler : samplers())
      sample_known(small_, {.device = "cpu", .chains = 16}, sampler, {});
  }

  // Compiling takes most of the time, so only the default sampler runs in every regime.
  void run_on_gpu(const std::string& device, const Gpu& gpu) {
    on_device_(device);
    const SampleOptions options{.device = device, .chains = gpu.is_cuda() ? 128 : 8};
    SampleOptions single = options;
    single.precision = "single";
    for (const int size : team_sizes) sample_known(small_, options, nuts_sampler(), {size, false});
    for (const SamplerKind& sampler : samplers().subspan(1))
      sample_known(small_, options, sampler, {1, false});
    sample_known(small_, single, nuts_sampler(), {32, false});
    if (gpu.can_multiply()) {
      const KnownPosterior wide = wide_posterior();
      for (const SampleOptions& each : {options, single})
        sample_known(wide, each, nuts_sampler(), {32, true});
    } else {
      add({device, "batched", "nuts", Trial::Result::skipped, "there is no cuBLAS"});
    }
    if (!gpu.is_cuda()) return;
    if (can_summarize_on_device()) return attempt({device, "", "summaries"}, compare_summaries);
    add({device, "", "summaries", Trial::Result::skipped, "they run on the host"});
  }

  void add(const Trial& trial) { trials.push_back(trial); }

  std::vector<Trial> trials;

 private:
  void attempt(Trial trial, const std::function<std::string()>& work) {
    const Stopwatch stopwatch;
    try {
      trial.detail = work();
    } catch (const std::runtime_error& error) {
      trial.result = Trial::Result::failed;
      trial.detail = error.what();
    }
    trial.seconds = stopwatch.seconds();
    add(trial);
  }

  void sample_known(const KnownPosterior& known, SampleOptions options, const SamplerKind& sampler,
                    ForcedRegime regime) {
    options.sampler = sampler.name;
    options.seed = 1;
    // A fixed number of draws bounds the time that a broken kernel can take. Walkers depend on each other,
    // and need more.
    options.draws = sampler.has_walkers ? 500 : 100;
    options.stop = StopScope::token();
    const std::string name = !regime.team_size           ? "lanes"
                             : regime.is_batched == true ? "batched"
                                                         : fmt::format("team:{}", *regime.team_size);
    attempt({options.device, name, options.sampler + (options.precision == "single" ? ", single" : "")}, [&] {
      const RegimeScope scope(regime);
      const SampleResult result = sample(known.model, options);
      throw_if_stopped();
      if (result.precision != options.precision) throw std::runtime_error("it ran in another precision");
      return judge_moments(known, result);
    });
  }

  const std::function<void(const std::string&)>& on_device_;
  KnownPosterior small_ = small_posterior();
};

}  // namespace

std::vector<Trial> run_trials(const std::string& device,
                              const std::function<void(const std::string&)>& on_device) {
  DeviceChoice choice = DeviceChoice::parse(device);
  const bool is_automatic = choice.kind == DeviceKind::automatic;
  const Trial::Result if_unusable = is_automatic ? Trial::Result::skipped : Trial::Result::failed;
  Trials trials(on_device);
  if (is_automatic || choice.kind == DeviceKind::cpu) {
    why_no_host_compiler().empty() ? trials.run_on_cpu()
                                   : trials.add({"cpu", "", "", if_unusable, "there is no compiler"});
  }
  if (choice.kind == DeviceKind::cpu) return trials.trials;
  if (is_automatic) choice.kind = DeviceKind::cuda;
  try {
    std::vector<int> ordinals = choice.candidates();
    if (choice.gpus.empty()) ordinals.resize(1);
    for (const int ordinal : ordinals)
      trials.run_on_gpu(fmt::format("{}:{}", name_of(choice.kind), ordinal), *open_gpu(choice.kind, ordinal));
  } catch (const NoGpu& error) {
    trials.add({name_of(choice.kind), "", "", if_unusable, error.what()});
  }
  return trials.trials;
}

}  // namespace warpfrog
