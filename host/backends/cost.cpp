#include "host/backends/cost.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "host/backends/cuda/card_shares.hpp"
#include "host/backends/step_cost.hpp"

namespace warpfrog {
namespace {

// A tree of depth 4, which is usual for a well-adapted posterior.
constexpr double steps_per_transition = 15;

// One vector instruction a cycle at 2 GHz.
constexpr double cpu_seconds_per_vector_operation = 0.5e-9;

constexpr double cublas_start_seconds = 0.5;

// The warps that a multiprocessor may be asked to hold. Each quarter of it has 16,384 registers, so 16 warps
// leave 128 to a thread, and 12 leave 168. Fewer warps have more shared memory each. A team's copies of the
// chain's state do not fit in 128 registers.
constexpr std::array resident_warps = {2, 4, 8, 12, 16};
constexpr int most_warps_of_teams = 12;

// A launch must end before the watchdog of a card that also drives a display stops it.
constexpr double launch_seconds = 0.05;

// Batched steps go on after the last chain has finished, until the host next looks.
constexpr double batched_seconds = 0.001;

constexpr int fewest_chains = 16;
constexpr int most_chains = 16384;
// More chains give more draws and a surer verdict, which is worth a slightly longer run.
constexpr double acceptable_slowdown = 1.25;
// Warm-up is reduced on the card, and is about two thirds of the transitions that every chain must make.
constexpr double kept_share = 1.0 / 3;
// In each of about ten windows the host reads and weighs some 16 numbers of each chain. The subsample for the
// metric is bounded, and costs the same in every plan.
constexpr double warmup_numbers_per_chain = 10 * 16;
// What the host spends on one number that it receives: storing it, and pooling it or writing it to the fit.
constexpr double host_seconds_per_number = 5e-9;
// Sixteen lanes of PCIe 3 carry at most 16 GB a second.
constexpr double bus_bytes_per_second = 12e9;
constexpr double stats_per_draw = 7;

double transitions_of_one(int chains, RunLength length) {
  return length.transitions + length.shared_draws / chains;
}

double kept_numbers(const ModelCost& model, int chains, RunLength length) {
  return (kept_share * length.transitions * chains + length.shared_draws) *
         (model.dimension + stats_per_draw);
}

GpuPlan fastest(const std::vector<GpuPlan>& plans) { return std::ranges::min(plans, {}, &GpuPlan::seconds); }

GpuPlan plan_with(const ModelCost& model, const Card& card, RunLength length, int chains, int team_size,
                  bool is_batched) {
  GpuPlan best;
  double step = HUGE_VAL;
  for (const int warps : resident_warps) {
    if (team_size > 1 && warps > most_warps_of_teams) break;
    GpuPlan plan{.team_size = team_size, .chains = chains, .is_batched = is_batched};
    set_occupancy(plan, model, card, warps);
    // A tie goes to more warps while they need no bound on registers, since they hide what the model leaves
    // out.
    const double seconds = step_seconds(model, card, plan);
    if (seconds > step || (seconds == step && warps > warps_at_full_registers)) continue;
    best = plan;
    step = seconds;
  }
  best.steps_per_launch =
      static_cast<int>(std::clamp((is_batched ? batched_seconds : launch_seconds) / step, 1.0, 1e6));
  best.workspace_bytes = bytes_of(CardShare::backend, card);
  // Kept draws cross the bus while the next launch runs.
  best.seconds = std::max(transitions_of_one(chains, length) * steps_per_transition * step,
                          kept_numbers(model, chains, length) * sizeof(double) / bus_bytes_per_second) +
                 host_seconds(model, chains, length) + (is_batched ? cublas_start_seconds : 0);
  return best;
}

// Powers of two whose draws and workspaces leave most of the card's memory free.
std::vector<int> chain_counts(const ModelCost& model, const Card& card, RunLength length) {
  const double numbers = model.slots + (sampler_vectors + length.transitions) * model.dimension;
  std::vector<int> counts = {fewest_chains};
  for (int chains = 2 * fewest_chains; chains <= most_chains; chains *= 2) {
    if (chains * numbers * sizeof(double) <= card.free_bytes / 4.0) counts.push_back(chains);
  }
  return counts;
}

}  // namespace

double cpu_seconds(const ModelCost& model, const Cpu& cpu, int chains, RunLength length) {
  const double groups = std::ceil(std::ceil(1.0 * chains / cpu.lanes) / cpu.threads);
  const double operations =
      model.work + sampler_work_per_dimension * model.dimension + sampler_scalar_work * cpu.lanes;
  return transitions_of_one(chains, length) * steps_per_transition * groups * operations *
         cpu_seconds_per_vector_operation;
}

double host_seconds(const ModelCost& model, int chains, RunLength length) {
  return (kept_numbers(model, chains, length) + warmup_numbers_per_chain * chains) * host_seconds_per_number;
}

double relay_seconds(const ModelCost& model, int chains, RunLength length) {
  return transitions_of_one(chains, length) * chains * (model.dimension + stats_per_draw) *
         host_seconds_per_number;
}

GpuPlan plan_for(const ModelCost& model, const Card& card, RunLength length, std::optional<int> chains,
                 std::optional<int> team_size, std::optional<bool> is_batched) {
  const bool may_batch = is_batched != false && model.dense.products > 0 && team_size != 1;
  std::vector<GpuPlan> best_by_chains;
  for (const int count : chains ? std::vector{*chains} : chain_counts(model, card, length)) {
    std::vector<GpuPlan> plans;
    for (const int size : team_sizes) {
      if (team_size ? size != *team_size : size > card.largest_team) continue;
      if (!may_batch || !is_batched) plans.push_back(plan_with(model, card, length, count, size, false));
      if (may_batch && size > 1) plans.push_back(plan_with(model, card, length, count, size, true));
    }
    best_by_chains.push_back(fastest(plans));
  }
  const double limit = acceptable_slowdown * fastest(best_by_chains).seconds;
  return *std::find_if(best_by_chains.rbegin(), best_by_chains.rend(),
                       [&](const GpuPlan& plan) { return plan.seconds <= limit; });
}

}  // namespace warpfrog
