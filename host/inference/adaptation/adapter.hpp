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
// Most chains have reached the posterior after this many iterations.
inline constexpr int arrival_iterations = 20;

// What all adapters share. Anything that one of them must remember belongs in `state`, which is saved.
struct Adaptation {
  ChainSet& chain_set;
  const Model& model;
  const SampleOptions& options;
  const SamplerKind& sampler;
  // The transitions in one iteration. Each sampler has its own pace, so that one schedule suits them all.
  int pace;
  WarmupState state;

  // `gain` is how quickly each chain adapts its own step, for one iteration.
  Tuning tuning(int max_depth, double gain) const;

  bool is_straggler(std::size_t chain) const {
    return !state.standings.empty() && state.standings[chain].is_straggler();
  }
};

// The results of the warm-up launch that has just ended.
struct WindowRun : Progression {
  int max_depth = 0;
  std::size_t draws = 0;  // how many draws the launch added to the window
  bool is_last = false;   // the launch is the last of its stage, exploring or tuning
};

// Warm-up calls each hook of its adapters in the order of their list. It first explores, while everything
// adapts, and then tunes the step under the final metric.
class Adapter {
 public:
  explicit Adapter(Adaptation& shared) : shared_(shared) {}
  virtual ~Adapter() = default;

  // Runs once the chains have their starting points.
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

// Each adapter is defined in the file of its name, such as step_size.cpp.
std::unique_ptr<Adapter> trajectory_adapter(Adaptation& shared);
std::unique_ptr<Adapter> latents_adapter(Adaptation& shared);
std::unique_ptr<Adapter> restarts_adapter(Adaptation& shared);
std::unique_ptr<Adapter> metric_adapter(Adaptation& shared);
std::unique_ptr<Adapter> step_size_adapter(Adaptation& shared);
std::unique_ptr<Adapter> stable_step_adapter(Adaptation& shared);

// Lets the step split itself within a trajectory in all later draws. Warm-up keeps a fixed step, whose
// acceptance rate says how long it should be. False if it is adaptive already, or the user has set it.
bool make_step_adaptive(Adaptation& shared);

// Estimates the longest stable step from `draws` (see `stiffness::probe`), and keeps it in the state.
void measure_stable_step(Adaptation& shared, const std::vector<double>& draws);

// Estimates each chain's step size afresh, from a few one-step transitions. This empties the window.
void guess_step_sizes(Adaptation& shared);

// Brings back the map of the latents that the state describes, if it has one.
void restore_coordinates(Adaptation& shared);

// Returns the chains that are not stragglers, and always the quarter with the highest log density.
std::vector<std::size_t> trusted_chains(const std::vector<Standing>& standings);

double median(std::vector<double> numbers);

}  // namespace warpfrog
