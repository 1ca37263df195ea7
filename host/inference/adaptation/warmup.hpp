// The schedule of warm-up, in short windows from which all chains learn together.
#pragma once

#include "host/inference/adaptation/adapter.hpp"

namespace warpfrog {

class Warmup {
 public:
  static constexpr int max_iterations = 1000;

  Warmup(ChainSet& chain_set, const Model& model, const SampleOptions& options,
         const ProgressCallback& progress);
  Warmup(const Warmup&) = delete;
  Warmup& operator=(const Warmup&) = delete;

  // Initialises the adapters at the first call, and later runs one window. All chains end with one step size.
  void step();
  void report() const;
  bool has_started() const { return state().stage != Stage::starting; }
  bool is_done() const { return state().stage == Stage::done; }

  const WarmupState& state() const { return shared_.state; }
  void restore(WarmupState state) {
    shared_.state = std::move(state);
    restore_coordinates(shared_);
  }

  // These forward to the free functions in adapter.hpp.
  void measure_stable_step(const std::vector<double>& draws) {
    warpfrog::measure_stable_step(shared_, draws);
  }
  bool make_step_adaptive() { return warpfrog::make_step_adaptive(shared_); }

  Tuning sampling_tuning() const;

 private:
  using Stage = WarmupState::Stage;

  void start();
  void explore();
  void tune();
  void move_on();
  WindowRun run_window(int length, int max_depth, double gain);
  bool is_settled() const;

  // The lengths count iterations, not transitions.
  int total_length() const;
  int tuning_length() const;
  int exploring_length() const { return total_length() - tuning_length(); }

  int tuning_rounds() const;

  Adaptation shared_;
  const ProgressCallback& progress_;
  std::vector<std::unique_ptr<Adapter>> adapters_;
};

}  // namespace warpfrog
