#include "host/inference/resume.hpp"

#include <algorithm>

#include "host/inference/chains/integers.hpp"
#include "host/inference/options.hpp"
#include "host/inference/verdict/assessment.hpp"
#include "host/support/stop.hpp"

namespace warpfrog {
namespace {

void require_match(bool holds) {
  if (!holds) throw UserError("the saved run does not match its own program, data and settings");
}

}  // namespace

std::stop_token own_or_ambient(const std::stop_token& stop) {
  return stop.stop_possible() ? stop : StopScope::token();
}

SampleResult stopped_at_the_start() {
  return {Draws{.verdict = incomplete_verdict()}, /*is_complete=*/false};
}

SampleOptions settled_options(SampleOptions options, const RunShape& shape) {
  if (options.device == "auto") options.device = shape.device;
  options.chains = shape.chains;
  options.thin = shape.thin;
  if (options.draws && *options.draws > max_transitions / shape.thin) check_options(options);
  return options;
}

void describe_run(const RunState& state, SampleResult& result) {
  result.state = encode(state);
  result.precision = state.shape.is_single ? "single" : "double";
  result.warmup = state.warmup.transitions + state.sampling.dropped_transitions;
  result.step_size = state.chains.step_sizes.empty() ? 0 : state.chains.step_sizes.front();
  result.has_adaptive_step = state.warmup.max_halvings > 0;
  result.metric_rank = state.chains.metric.rank();
  result.gradients = state.chains.gradients;
  result.restarted_chains = std::ranges::count(state.warmup.restarted, 1);
}

void check_saved_state(const RunState& state, const Model& model, const ChainSet& chain_set) {
  require_match(state.shape.dimension + std::int64_t{state.shape.integers} == model.dimension() &&
                state.shape.integers == model.integers() &&
                static_cast<std::size_t>(state.shape.chains) == chain_set.chains);
  if (state.warmup.stage == WarmupState::Stage::starting) return;
  const HostDraws& window = state.chains.window;
  require_match(window.gradients.size() == (chain_set.uses_gradient ? window.positions.size() : 0));
  check_saved_integers(state.chains.integers, model);
}

// Kernels index their tables with these integers, so each must be within its support.
void check_saved_integers(const std::vector<int>& integers, const Model& model) {
  const std::vector<Support> supports = integer_supports(model);
  for (auto next = integers.begin(); next != integers.end();) {
    for (const Support& support : supports) {
      for (std::size_t i = 0; i < support.lower.size(); ++i, ++next)
        require_match(*next >= support.lower[i] && *next <= support.upper[i]);
    }
  }
}

}  // namespace warpfrog
