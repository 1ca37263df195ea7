// Adapts the longest integration time of ChEES-HMC (Hoffman, Radul and Sountsov 2021).
#include <algorithm>
#include <cmath>
#include <vector>

#include "host/inference/adaptation/adapter.hpp"

namespace warpfrog {
namespace {

// The criterion is divided by this power of the integration time. Otherwise it is flat past its first peak,
// and noise would make the time drift.
constexpr double cost_exponent = 0.25;

// About a Newton step for a normal posterior.
constexpr double learning_rate = 0.3;

// A chain weighs at most this many times the median chain, so that one far out in a tail cannot dominate.
constexpr double most_weight = 10;

// One step of gradient ascent on the logarithm of the time. The paper's Adam takes a thousand small steps.
// The slope of the criterion's logarithm has no scale, so a few long ones will do.
double adapt_trajectory(double trajectory, std::span<const Chees> chains) {
  if (chains.empty()) return trajectory;
  std::vector<double> values;
  for (const Chees& chain : chains) values.push_back(std::isfinite(chain.value) ? chain.value : 0);
  const double middle = median(std::move(values));

  Chees pooled{};
  for (const Chees& chain : chains) {
    if (!(chain.value > 0) || !std::isfinite(chain.value + chain.slope)) continue;
    const double weight = std::min(1.0, most_weight * middle / chain.value);
    pooled.value += weight * chain.value;
    pooled.slope += weight * chain.slope;
  }
  if (pooled.value == 0) return trajectory;
  const double slope = std::clamp(pooled.slope / pooled.value - cost_exponent, -1.5, 2.0);
  return trajectory * std::exp(learning_rate * slope);
}

class TrajectoryAdapter final : public Adapter {
 public:
  using Adapter::Adapter;

  void prepare_window(Tuning& tuning) const override {
    tuning.measures_chees = shared_.state.done >= scattered_iterations;
  }

  void after_exploring(const WindowRun& window) override {
    if (window.chees.empty()) return;
    std::vector<Chees> trusted;
    for (std::size_t chain = 0; chain < window.chees.size(); ++chain) {
      if (!shared_.is_straggler(chain)) trusted.push_back(window.chees[chain]);
    }
    // Beyond these bounds, the time no longer changes the number of steps.
    const double step = median(shared_.chain_set.step_sizes);
    const double longest = std::max(shared_.sampler.trajectory, 2 * step * (1 << window.max_depth));
    double& trajectory = shared_.state.trajectory;
    trajectory = std::clamp(adapt_trajectory(trajectory, trusted), step, longest);
  }

  void after_tuning(const WindowRun& window, int) override { after_exploring(window); }
};

}  // namespace

std::unique_ptr<Adapter> trajectory_adapter(Adaptation& shared) {
  return std::make_unique<TrajectoryAdapter>(shared);
}

}  // namespace warpfrog
