#include "host/inference/chains/method.hpp"

#include <fmt/core.h>

#include "host/support/option_text.hpp"

namespace warpfrog {

const SamplerKind& sampler_of(const SampleOptions& options) {
  const SamplerKind& sampler = find_sampler(options.sampler);
  const auto refuse_if = [&](bool is_foreign, std::string_view option, std::string_view reason) {
    if (!is_foreign) return;
    throw UserError(fmt::format("{} does not apply to {}: {}", option_name(option),
                                option_with("sampler", options.sampler), reason));
  };
  refuse_if(options.max_depth && !sampler.builds_trees, "max_depth", "only nuts builds trees");
  refuse_if(options.steps && !sampler.takes_steps, "steps", "only hmc has a fixed number of steps");
  refuse_if(options.target_accept && sampler.has_walkers, "target_accept", "it never rejects");
  refuse_if(options.metric != MetricKind::automatic && sampler.has_walkers, "metric",
            "the walkers give it its directions");
  return sampler;
}

void drop_foreign_stats(const SamplerKind& sampler, SampleStats& stats) {
  if (!sampler.builds_trees) stats.tree_depth.clear();
  if (!sampler.counts_steps) stats.n_steps.clear();
  if (sampler.has_walkers) stats.acceptance_rate.clear();
  if (sampler.uses_gradient) return;
  stats.energy.clear();
  stats.diverging.clear();
}

}  // namespace warpfrog
