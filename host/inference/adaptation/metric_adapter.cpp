// Adapts the metric that all chains share, from the draws of those that have reached the posterior.
#include <algorithm>
#include <cmath>

#include "host/inference/adaptation/adapter.hpp"

namespace warpfrog {

std::vector<std::size_t> trusted_chains(const std::vector<Standing>& standings) {
  std::vector<std::size_t> chains = first_indexes(standings.size());
  if (std::ranges::none_of(standings, &Standing::is_straggler)) return chains;
  const auto quarter = chains.begin() + (std::ssize(chains) + 3) / 4;
  std::ranges::nth_element(chains, quarter, {}, [&](std::size_t chain) {
    return std::pair(-standings[chain].log_density, chain);
  });
  std::vector<bool> is_dense(chains.size());
  std::for_each(chains.begin(), quarter, [&](std::size_t chain) { is_dense[chain] = true; });
  chains = first_indexes(standings.size());
  std::erase_if(chains,
                [&](std::size_t chain) { return !is_dense[chain] && standings[chain].is_straggler(); });
  return chains;
}

namespace {

class MetricAdapter final : public Adapter {
 public:
  using Adapter::Adapter;

  // Guesses the scales from the gradients at some starts, as if those were draws of variance 1.
  void start() override {
    ChainSet& chain_set = shared_.chain_set;
    if (!chain_set.uses_gradient || shared_.options.metric == MetricKind::given || shared_.options.step_size)
      return;
    const std::size_t count = std::min<std::size_t>(chain_set.superchains, 32);
    std::vector<std::size_t> some = first_indexes(count);
    for (std::size_t& chain : some) chain *= chain_set.chains / count;
    const Densities densities = chain_set.density().evaluate(chain_set.points_of(some).data(), count);
    chain_set.gradients += count;
    std::vector<double> slopes(count);
    for (std::size_t i = 0; i < chain_set.dimension(); ++i) {
      for (std::size_t k = 0; k < count; ++k)
        slopes[k] = std::abs(densities.gradients[k * chain_set.width() + i]);
      chain_set.metric.scale[i] = 1 / std::sqrt(std::clamp(median(slopes), 1.0, 1e20));
    }
  }

  void after_exploring(const WindowRun& window) override {
    ChainSet& chain_set = shared_.chain_set;
    MetricSamples samples = chain_set.window.samples(trusted_chains(shared_.state.standings));
    if (samples.positions.size() < 4 * chain_set.dimension()) return;
    const MetricKind wanted = shared_.options.metric;
    const bool is_scattered = shared_.state.done < scattered_iterations && wanted != MetricKind::given;
    // The host does its linear algebra on one thread, and far slower than a back end runs gradients. So the
    // estimate may take a twentieth of the window's work, and always about a millisecond's.
    const double work = chain_set.work_per_gradient();
    const double budget = 0.05 * (std::min(window.gradients, 1e5) * work) + 2e6;
    chain_set.metric = estimate_metric(std::move(samples), chain_set.metric,
                                       is_scattered ? MetricKind::diagonal : wanted, {work, budget});
  }
};

}  // namespace

std::unique_ptr<Adapter> metric_adapter(Adaptation& shared) {
  return std::make_unique<MetricAdapter>(shared);
}

}  // namespace warpfrog
