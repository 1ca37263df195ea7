// Warm-up that all chains share: one metric and one step size, learnt in short windows.
#pragma once

#include <cstddef>
#include <vector>

#include "host/inference/adaptation/stragglers.hpp"
#include "host/inference/chains/chain_set.hpp"
#include "host/inference/chains/method.hpp"
#include "host/inference/run_state.hpp"
#include "host/inference/sample.hpp"

namespace warpfrog {

// An iteration is as many transitions as the sampler's pace, so that one schedule suits them all.
class Warmup {
 public:
  static constexpr int max_iterations = 1000;

  Warmup(ChainSet& chain_set, const SampleOptions& options, const ProgressCallback& progress);

  // One window, from the chains' starts on. The last leaves every chain with the same step size.
  void step();
  void report() const;
  bool has_started() const { return state_.stage != Stage::starting; }
  bool is_done() const { return state_.stage == Stage::done; }

  const WarmupState& state() const { return state_; }
  void restore(WarmupState state);

  // Against divergences. False if the user has set the step or its target, or if it is small already.
  bool shrink_step();

  Tuning sampling_tuning() const;

 private:
  using Stage = WarmupState::Stage;

  void start();
  void move_on();
  int total_length() const;
  int tuning_length() const;
  int exploring_length() const { return total_length() - tuning_length(); }
  int tuning_rounds() const;
  void guess_metric();
  void guess_steps();
  void explore(int length, bool is_last);
  void restart_stuck(const std::vector<Standing>& before, bool is_last);
  void forget_stragglers();
  void update_metric(double gradients);
  void pool_steps();
  double slack(const Progression& window) const;
  void correct_steps(const Progression& window);
  void tune_step();
  bool deserves_longer() const;
  bool is_settled() const;
  void adapt_chees(const Progression& window, int max_depth);
  Tuning tuning(int max_depth, double gain) const;
  Progression advance(int length, int max_depth, double gain);

  ChainSet& chain_set_;
  const SampleOptions& options_;
  const ProgressCallback& progress_;
  Method method_;
  int pace_;
  WarmupState state_;
};

}  // namespace warpfrog
