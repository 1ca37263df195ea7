// Adapts the step size. Each chain follows its own rule within a window, and between windows they share one.
#include <algorithm>
#include <cmath>

#include "host/inference/adaptation/adapter.hpp"

namespace warpfrog {
namespace {

class StepSizeAdapter final : public Adapter {
 public:
  using Adapter::Adapter;

  void start() override { guess_step_sizes(shared_); }

  void after_exploring(const WindowRun& window) override {
    // A chain's own rule lowers its step quickly, but raises it slowly.
    if (slack(window) > 4) correct(window);
    if (shared_.state.done >= scattered_iterations) pool();
  }

  void finish_exploring() override { pool(); }

  // In the first round each chain adapts its own step. In later rounds all chains try the same step.
  void after_tuning(const WindowRun& window, int round) override {
    shared_.state.is_far_off = !shared_.options.warmup && (slack(window) > 2 || slack(window) < 0.5);
    if (round > 0) {
      correct(window);
      if (window.divergences > std::max(1.0, 0.01 * window.transitions)) make_step_adaptive(shared_);
    }
    pool();
  }

 private:
  // How many times more rejection the target allows than the window had. Without gradients the target is low,
  // and the odds of rejection say more than its rate.
  double slack(const Progression& window) const {
    if (shared_.options.step_size) return 1;
    const double target = shared_.state.target_accept;
    const double ratio = (1 - target) / std::max(1 - window.acceptance_rate(), 1e-6);
    return shared_.chain_set.uses_gradient ? ratio : ratio * window.acceptance_rate() / target;
  }

  // The rate of rejection grows as the square of the step, or faster near the limit of stability, so the
  // power is a little under a half. A window of few transitions is trusted less.
  void correct(const Progression& window) {
    const double trust = window.transitions / (window.transitions + 20);
    const double factor = std::pow(std::clamp(slack(window), 0.2, 30.0), 0.35 * trust);
    for (double& step : shared_.chain_set.step_sizes) step *= factor;
  }

  // Gives all chains the median step. Stragglers keep their own, without which they could not move at all.
  void pool() {
    if (shared_.options.step_size) return;
    std::vector<double>& steps = shared_.chain_set.step_sizes;
    std::vector<double> shared_steps;
    for (std::size_t chain = 0; chain < steps.size(); ++chain) {
      if (!shared_.is_straggler(chain)) shared_steps.push_back(steps[chain]);
    }
    // The clamp matters where the density is flat, or where no step is ever accepted.
    const double pooled = std::clamp(median(std::move(shared_steps)), 1e-12, 1e3);
    for (std::size_t chain = 0; chain < steps.size(); ++chain) {
      if (!shared_.is_straggler(chain)) steps[chain] = pooled;
    }
  }
};

}  // namespace

std::unique_ptr<Adapter> step_size_adapter(Adaptation& shared) {
  return std::make_unique<StepSizeAdapter>(shared);
}

void guess_step_sizes(Adaptation& shared) {
  shared.chain_set.step_sizes.assign(shared.chain_set.chains, shared.options.step_size.value_or(0.25));
  if (!shared.options.step_size) shared.chain_set.try_steps(8, {1, shared.state.target_accept, 2});
}

bool make_step_adaptive(Adaptation& shared) {
  if (shared.options.step_size || shared.state.max_halvings > 0) return false;
  shared.state.max_halvings = most_halvings;
  return true;
}

}  // namespace warpfrog
