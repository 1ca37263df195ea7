// The draws that follow warm-up, until they are enough.
#pragma once

#include <cstddef>

#include "host/inference/adaptation/warmup.hpp"
#include "host/inference/chains/chain_set.hpp"
#include "host/inference/draws/outputs.hpp"
#include "host/inference/memory_plan.hpp"
#include "host/inference/run_state.hpp"
#include "host/inference/sample.hpp"

namespace warpfrog {

class Sampling {
 public:
  // Sampling fills in the parts of `result` that describe the draws. It reads `result.thin` and the fields
  // that `assess` reads. Throws as `plan_memory` does.
  Sampling(ChainSet& chain_set, const Model& model, Warmup& warmup, const Outputs& outputs,
           const SampleOptions& options, const ProgressCallback& progress, SampleResult& result,
           std::optional<std::size_t> saved_draws);

  // Makes about `piece_draws` more draws, or decides how many are needed.
  void step(double piece_draws);

  // Replaces all calls of `step` for a model without parameters, in which only generated quantities vary.
  void repeat_the_only_point();

  // `is_last` says that there will be no more draws, whatever the verdict.
  void assess_draws(bool is_last = true);
  void report() const { report(Progress::Phase::sampling, state_.goal); }

  const SamplingState& state() const { return state_; }

  // The caller then adds the stored draws to the chains.
  void restore(const RunState& state);

  // Follows `restore` if `draws` or `ess` differs from that of the saved run.
  void change_goal();

 private:
  double chains() const { return static_cast<double>(chain_set_.chains); }
  double draws() const { return static_cast<double>(kept_.draws()); }
  double slowness() const;
  double first_goal() const;
  double most_draws() const;
  void report(Progress::Phase phase, std::size_t goal) const;
  void aim_at(double goal);
  void review_fixed_draws();
  void review_convergence();
  bool may_be_hopeless() const;
  void make_room(std::size_t goal);
  void extend(double piece_draws);
  void answer_divergences();
  bool needs_first_probe() const;
  bool needs_probe_for_verdict() const;
  void probe();
  int piece_length(int remaining, double wanted) const;
  int launch_length(std::size_t remaining) const;
  bool has_spoilt_draws() const;
  void drop_coarse_draws();

  ChainSet& chain_set_;
  const Model& model_;
  Warmup& warmup_;
  const Outputs& outputs_;
  const SampleOptions& options_;
  const ProgressCallback& progress_;
  SampleResult& result_;
  int thin_;
  int pace_;
  MemoryPlan memory_;
  KeptDraws& kept_;
  SamplingState state_;
};

}  // namespace warpfrog
