// Checks that the step is stable in nearly all of the posterior, which the acceptance rate does not ensure.
#include <algorithm>

#include "host/inference/adaptation/adapter.hpp"
#include "host/inference/modes/chain_objective.hpp"

namespace warpfrog {
namespace {

// A warm-up with fewer transitions than this, over all chains, would cost less than the probe itself.
constexpr std::size_t least_transitions_to_probe = 2000;

// Probes the step at the end of a warm-up whose length the user gave. Other runs probe during sampling if
// they see instability, and can count the earlier draws as warm-up, but a given length cannot grow.
class StableStepAdapter final : public Adapter {
 public:
  using Adapter::Adapter;

  void after_tuning(const WindowRun& window, int /*round*/) override {
    ChainSet& chain_set = shared_.chain_set;
    if (!window.is_last || chain_set.chains * shared_.state.transitions < least_transitions_to_probe) return;
    const std::size_t chains = std::min(chain_set.chains, draws_to_probe);
    std::vector<std::size_t> some = first_indexes(chains);
    for (std::size_t& chain : some) chain = chain * chain_set.chains / chains;
    const std::vector<double> positions = chain_set.window.samples(some).positions;
    const std::size_t dimension = chain_set.dimension(),
                      rows = std::min(positions.size() / dimension, draws_to_probe);
    measure_stable_step(
        shared_, {positions.begin(), positions.begin() + static_cast<std::ptrdiff_t>(rows * dimension)});
    if (shared_.state.stability.is_exceeded_by(chain_set.step_sizes.front())) make_step_adaptive(shared_);
  }
};

}  // namespace

std::unique_ptr<Adapter> stable_step_adapter(Adaptation& shared) {
  return std::make_unique<StableStepAdapter>(shared);
}

// A probe errs towards too long a step, so the shortest of its results stands.
void measure_stable_step(Adaptation& shared, const std::vector<double>& draws) {
  ChainSet& chain_set = shared.chain_set;
  modes::Objective objective = modes::objective_of(chain_set);
  Stability& known = shared.state.stability;
  const double step = chain_set.step_sizes.front();
  Stability found =
      stiffness::probe(objective, chain_set.metric, modes::axes_of(shared.model), draws, step,
                       tolerable_unstable_mass(shared.options.ess), chain_set.seed + chain_set.transitions);
  known.step = known.step > 0 ? std::min(known.step, found.step) : found.step;
  if (found.is_exceeded_by(step)) known.tails = std::move(found.tails);
}

}  // namespace warpfrog
