// Warm-up is a schedule of windows, and a list of adapters that each learn one thing from them.
#pragma once

#include <memory>

#include "host/inference/chains/chain_set.hpp"
#include "host/inference/run_state.hpp"
#include "host/inference/sample.hpp"

namespace warpfrog {

// Before this many iterations, chains are too far apart for one step size, or for correlations to mean
// anything.
inline constexpr int scattered_iterations = 12;
// Most chains have reached the posterior after this many.
inline constexpr int arrival_iterations = 20;

// What all adapters share. Anything that one of them must remember belongs in `state`, which is saved.
struct Adaptation {
  ChainSet& chain_set;
  const Model& model;
  const SampleOptions& options;
  const SamplerKind& sampler;
  // The transitions in one iteration. It is the sampler's pace, so that one schedule suits them all.
  int pace;
  WarmupState state;

  // `gain` is how quickly each chain adapts its own step, for one iteration.
  Tuning tuning(int max_depth, double gain) const;

  bool is_straggler(std::size_t chain) const {
    return !state.standings.empty() && state.standings[chain].is_straggler();
  }
};

// The launch that has just ended.
struct WindowRun : Progression {
  int max_depth = 0;
  std::size_t draws = 0;  // that it added to the chains' window
  bool is_last = false;   // of those that explore, or of those that tune
};

// Warm-up calls each hook of its adapters in the order of their list. It first explores, while everything
// adapts, and then tunes the step under the final metric.
class Adapter {
 public:
  explicit Adapter(Adaptation& shared) : shared_(shared) {}
  virtual ~Adapter() = default;

  // Once the chains have their starts.
  virtual void start() {}
  virtual void prepare_window(Tuning& /*tuning*/) const {}
  virtual void after_exploring(const WindowRun& /*window*/) {}
  // Exploring ends early once every adapter agrees.
  virtual bool is_settled() const { return true; }
  virtual void finish_exploring() {}
  // `round` counts from 0.
  virtual void after_tuning(const WindowRun& /*window*/, int /*round*/) {}

 protected:
  Adaptation& shared_;
};

// Each is in the file of its name.
std::unique_ptr<Adapter> trajectory_adapter(Adaptation& shared);
std::unique_ptr<Adapter> restarts_adapter(Adaptation& shared);
std::unique_ptr<Adapter> metric_adapter(Adaptation& shared);
std::unique_ptr<Adapter> step_size_adapter(Adaptation& shared);
std::unique_ptr<Adapter> stable_step_adapter(Adaptation& shared);

// An answer to divergences, which by default nearly halves the rate of rejection. False if the user has set
// the step or its target, or if it is small already.
bool reduce_step_size(Adaptation& shared, double factor = 0.75);

// Probes from `draws`, as `stiffness::probe` does, and keeps the result in the state.
void measure_stable_step(Adaptation& shared, const std::vector<double>& draws);

// As `reduce_step_size`. False too unless a probe has found the step too long.
bool reduce_to_stable_step(Adaptation& shared);

double median(std::vector<double> numbers);

}  // namespace warpfrog
