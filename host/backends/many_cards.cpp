#include "host/backends/many_cards.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/support/option_text.hpp"

namespace warpfrog {
namespace {

// The driver makes a process's contexts one after another.
constexpr double context_seconds = 0.3;
constexpr double opened_by_one_process = 8;

constexpr double speedup_worth_a_word = 1.5;

// Returns the plan of each card, with the time of the whole run.
GpuPlan plan_on(const GpuRun& run, int cards, std::optional<int> chains, std::optional<int> team_size) {
  const RunLength share{run.length.transitions, run.length.shared_draws / cards};
  if (chains) chains = (*chains + cards - 1) / cards;
  GpuPlan plan = plan_for(run.model, run.card, share, chains, team_size, run.plan.is_batched);
  if (cards == 1) return plan;
  plan.seconds += cards * relay_seconds(run.model, plan.chains, share) -
                  host_seconds(run.model, plan.chains, share) +
                  (std::fmin(cards, opened_by_one_process) - 1) * context_seconds;
  return plan;
}

}  // namespace

double GpuRun::seconds_on(int cards) const {
  return plan_on(*this, cards, plan.chains, plan.team_size).seconds;
}

int GpuRun::cards_that_pay(int cards) const {
  int best = 1;
  for (int count = 2; count <= cards; ++count) {
    if (seconds_on(count) < seconds_on(best)) best = count;
  }
  return best;
}

std::string GpuRun::advice(int cards, bool may_change_chains) const {
  const GpuPlan other =
      plan_on(*this, cards, may_change_chains ? std::nullopt : std::optional(plan.chains), {});
  const double speedup =
      (gpu_start_seconds + seconds_on(cards_that_pay(cards))) / (gpu_start_seconds + other.seconds);
  if (cards == 1 || speedup < speedup_worth_a_word) return {};
  return fmt::format(
      "{} GPUs may be about {:.1f} times as fast with WARPFROG_TEAM_SIZE={} and {}", cards, speedup,
      other.team_size,
      option_with("chains", std::to_string(may_change_chains ? other.chains * cards : plan.chains)));
}

}  // namespace warpfrog
