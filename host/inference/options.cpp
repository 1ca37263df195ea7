#include "host/inference/options.hpp"

#include <fmt/core.h>

#include <cmath>
#include <string_view>

namespace warpfrog {
namespace {

void check_count(std::string_view option, std::optional<int> count, int least, int most) {
  if (!count || (*count >= least && *count <= most)) return;
  throw UserError(fmt::format("{} must be between {} and {}, but is {}", option, least, most, *count));
}

void check_number(std::string_view option, double number, bool holds, std::string_view expectation) {
  if (holds && std::isfinite(number)) return;
  throw UserError(fmt::format("{} must be {}, but is {}", option, expectation, number));
}

}  // namespace

void check_options(const SampleOptions& options) {
  if (options.precision != "double" && options.precision != "single") {
    throw UserError(fmt::format("--precision must be double or single, but is `{}`", options.precision));
  }
  check_count("--chains", options.chains, 1, max_chains);
  check_count("--warmup", options.warmup, 0, max_transitions);
  check_count("--thin", options.thin, 1, 100'000);
  check_count("--draws", options.draws, 1, max_transitions / options.thin.value_or(1));
  check_count("--threads", options.threads, 1, 4096);
  check_count("--max-depth", options.max_depth, 1, 30);
  check_count("--steps", options.steps, 1, 1'000'000);
  check_number("--ess", options.ess, options.ess > 0 && options.ess <= 1e9, "above 0 and at most 1e9");
  check_number("--init", options.init_radius, options.init_radius >= 0, "a file or a radius of at least 0");
  if (const auto accept = options.target_accept) {
    check_number("--target-accept", *accept, *accept > 0 && *accept < 1, "above 0 and below 1");
  }
  if (const auto bytes = options.memory) check_number("--memory", *bytes, *bytes > 0, "a positive size");
  if (const auto step = options.step_size) check_number("--step-size", *step, *step > 0, "a positive number");
}

}  // namespace warpfrog
