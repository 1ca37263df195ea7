#include "host/inference/chains/setup.hpp"

#include "host/backends/host_launches.hpp"
#include "host/inference/chains/integers.hpp"
#include "host/inference/chains/method.hpp"
#include "host/inference/chains/walkers.hpp"
#include "host/inference/latents/coordinates.hpp"
#include "host/inference/starts/given_starts.hpp"

namespace warpfrog {
namespace {

// A metric or a step that the user gave is for the model's own coordinates. Floats would not keep a latent
// apart from its mean deep in a funnel.
bool may_map_latents(const SampleOptions& options, const Placed& placed) {
  return options.reparameterise == "auto" && options.metric != MetricKind::given && !options.step_size &&
         placed.shape.uses_gradient && placed.shape.integer_count == 0 && !placed.is_single &&
         placed.recompile;
}

void allow_mapping(const Model& model, latents::Choice choice, Placed& placed) {
  const bool launches_from_host = placed.backend->memory().gpu() == nullptr;
  const auto recompile = [launches_from_host, compile = placed.recompile](const Graph& log_density) {
    return launches_from_host ? with_host_launches(compile(log_density)) : compile(log_density);
  };
  auto coordinates =
      std::make_unique<Coordinates>(model, std::move(choice), std::move(placed.backend), recompile);
  placed.shape.coordinates = coordinates.get();
  placed.backend = std::move(coordinates);
}

}  // namespace

Placed place(const Model& model, const SampleOptions& options, int thin) {
  const int dimension = continuous_dimension(model);
  const SamplerKind& wanted = sampler_of(options);
  // With no continuous parameter a transition does nothing, and walkers would have no directions.
  const SamplerKind& sampler = wanted.has_walkers && dimension == 0 ? find_sampler("metropolis") : wanted;
  const std::optional<int> given_starts = count_given_starts(model, options);
  std::optional<int> chains = given_starts ? given_starts : options.chains;
  if (sampler.has_walkers) chains = count_walkers(chains, dimension);
  const IntegerPlan plan = trace_with_integers(model);
  RunLength length;
  length.shared_draws = options.draws ? 0 : 2 * options.ess * thin;
  const double half = length.transitions / 2;
  length.transitions =
      (options.warmup ? *options.warmup : half) + (options.draws ? *options.draws : half) * thin;
  const Precision precision = options.precision == "single" ? Precision::single : Precision::full;

  Placed placed{choose_backend(plan, sampler, options.device, chains, length, precision)};
  const std::size_t count = placed.chains;
  placed.shape = {.chains = count,
                  .superchains = sampler.has_walkers || given_starts ? count : count_superchains(count),
                  .integer_count = static_cast<std::size_t>(model.integers()),
                  .unsummed_integers = static_cast<std::size_t>(plan.unsummed),
                  .walkers = sampler.has_walkers ? walkers_per_group(count, dimension) : 0,
                  .uses_gradient = sampler.uses_gradient};
  if (ChainSet::least_bytes(placed.shape, dimension) > placed.backend->room())
    placed.backend = with_host_launches(std::move(placed.backend));
  if (may_map_latents(options, placed)) {
    if (auto choice = find_latents(model, plan.log_density)) allow_mapping(model, std::move(*choice), placed);
  }
  placed.backend->reserve(placed.chains, options.depth_limit());
  return placed;
}

ChainSet make_chain_set(const Model& model, const SampleOptions& options, const Placed& placement) {
  const int dimension = continuous_dimension(model);
  return {*placement.backend, placement.shape, options.seed,
          options.metric == MetricKind::given ? given_metric(options.metric_values, dimension)
                                              : Metric::identity(dimension)};
}

}  // namespace warpfrog
