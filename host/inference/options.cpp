#include "host/inference/options.hpp"

#include <fmt/core.h>

#include "host/backends/samplers.hpp"

namespace warpfrog {
namespace {

using Use = Option::Use;

bool is_above_zero(double x) { return x > 0; }

std::string sampler_help(const std::string& by_default) {
  std::vector<std::string> names;
  for (const SamplerKind& kind : samplers()) names.emplace_back(kind.name);
  return fmt::format("{} ({})", one_of(names).text, by_default);
}

}  // namespace

std::vector<Option> sampling_options(SampleOptions& o) {
  return {
      device_option(o.device),
      {"precision", &o.precision, "double|single", "Single is for GPUs with slow doubles (double)",
       one_of({"double", "single"})},
      {"sampler", &o.sampler, "NAME", sampler_help(o.sampler)},
      {"chains", &o.chains, "N", "Chains (chosen for the device)", between(1, max_chains)},
      {"warmup", &o.warmup, "N", "Warm-up iterations per chain (as many as needed)",
       between(0, max_transitions)},
      {"draws", &o.draws, "N", "Draws per chain (as many as " + option_name("ess") + " needs)",
       between(1, max_transitions / std::max(o.thin.value_or(1), 1)), Use::optional, "ess"},
      {"ess", &o.ess, "X", fmt::format("Bulk and tail ESS to reach ({})", o.ess),
       Option::Rule{"above 0 and at most 1e9", [](double x) { return x > 0 && x <= 1e9; }}},
      {"seed", &o.seed, "N", "The seed (random, and stored in the fit)"},
      threads_option(o.threads),
      memory_option(o.memory),
      // `init` and `metric` may name files. The service reads those, and the settings store what they held.
      {"init", &o.init_radius, "RADIUS|FILE",
       fmt::format("Starts: uniform within a radius, or values for all chains or for each ({})",
                   o.init_radius),
       Option::Rule{"a file or a radius of at least 0", [](double x) { return x >= 0; }}, Use::unstored},
      {"target_accept", &o.target_accept, "X", "The acceptance rate that warm-up aims at",
       Option::Rule{"above 0 and below 1", [](double x) { return x > 0 && x < 1; }}},
      {"max_depth", &o.max_depth, "N", fmt::format("The deepest NUTS tree ({})", default_max_depth),
       between(1, 30)},
      {"steps", &o.steps, "N", "Leapfrog steps of hmc (jittered around a quarter period)",
       between(1, 1'000'000)},
      {"step_size", &o.step_size, "X", "A fixed step size (adapted)", {"a positive number", is_above_zero}},
      {"metric", Option::Input(), "KIND|FILE",
       "auto, diag, dense, low-rank, or a file with inv_metric (auto)", Option::Rule(), Use::unstored},
      {"reparameterise", &o.reparameterise, "auto|off", "Standardise latents where that pays (auto)",
       one_of({"auto", "off"})},
      {"thin", &o.thin, "N", "Keep one draw in N (1, or more for metropolis and slice)", between(1, 100'000)},
      {"keep", Option::Names{&o.keep}, "NAME,...", "The variables to store (all)"},
  };
}

Option device_option(std::string& device) {
  return {"device", &device, "auto|cpu|cuda", "Where to compute (auto)"};
}

Option threads_option(std::optional<int>& threads) {
  return {"threads", &threads, "N", "CPU threads (all cores)", between(1, 4096), Use::unstored};
}

Option memory_option(std::optional<double>& bytes) {
  return {"memory",
          Option::Bytes{&bytes},
          "SIZE",
          "The most memory to use, such as 2G (all that is allowed)",
          Option::Rule{"a positive size", is_above_zero},
          Use::unstored};
}

void check_options(const SampleOptions& options) {
  SampleOptions copy = options;
  for (const Option& option : sampling_options(copy)) option.check();
}

std::vector<std::string> notes_on(const SampleOptions& options) {
  if (!options.target_accept || !options.step_size) return {};
  return {fmt::format("{} has no effect, since {} fixes the step", option_name("target_accept"),
                      option_name("step_size"))};
}

}  // namespace warpfrog
