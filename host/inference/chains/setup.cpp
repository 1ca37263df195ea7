#include "host/inference/chains/setup.hpp"

#include "host/backends/host_launches.hpp"
#include "host/inference/chains/integers.hpp"
#include "host/inference/chains/method.hpp"
#include "host/inference/chains/walkers.hpp"
#include "host/inference/starts/given_starts.hpp"

namespace warpfrog {
namespace {

bool has_walkers(const Model& model, const SampleOptions& options) {
  return find_method(options) == Method::slice && continuous_dimension(model) > 0;
}

}  // namespace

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
  Placement placement = choose_backend(plan, sampler, options.device, chains, length, precision);
  placement.backend = with_host_launches(std::move(placement.backend));
  return {std::move(placement), static_cast<std::size_t>(plan.unsummed)};
}

ChainSet make_chain_set(const Model& model, const SampleOptions& options, const Placed& placement) {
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

}  // namespace warpfrog
