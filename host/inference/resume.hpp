// Runs that are saved on their way, and that go on from where one was saved.
#pragma once

#include <cstddef>
#include <functional>

#include "host/inference/run_state.hpp"
#include "host/inference/sample.hpp"

namespace warpfrog {

// Saves the progress of a run.
class RunSaver {
 public:
  virtual ~RunSaver() = default;

  // The run asks this after every step, and once before the first.
  virtual bool is_due() = 0;

  // The seconds of work that may be lost.
  virtual double interval() const = 0;

  // Saves `state` and the first `state.draws` draws, which only grow until `dropped_transitions` changes.
  virtual void keep(const RunState& state, const History& history) = 0;
};

struct SavedRun {
  // If the state has draws but its stage is `starting`, warm-up runs again from the last draw.
  RunState state;
  // Each call returns the next few saved draws.
  std::function<History()> next_draws;
  bool has_new_goal = false;  // `draws` or `ess` differs from that of the saved run
};

// Samples as `sample` does, with exactly the result of an unbroken run. Either pointer may be null. A run
// that stops or fails first saves its work. Throws UserError if `saved` is not a run of this model.
SampleResult sample_from(const SavedRun* saved, const Model& model, const SampleOptions& options,
                         RunSaver* saver, const ProgressCallback& progress = {});

// Returns `stop`, or the present StopScope's token if nothing can request `stop`.
std::stop_token own_or_ambient(const std::stop_token& stop);

SampleResult stopped_at_the_start();

// Fills in the device, chains and thinning that the saved run chose, whatever this machine would choose.
SampleOptions settled_options(SampleOptions options, const RunShape& shape);

// Fills in what `result` says of the run besides its draws.
void describe_run(const RunState& state, SampleResult& result);

// Both throw UserError unless the saved values could belong to a run of `model`.
void check_saved_state(const RunState& state, const Model& model, const ChainSet& chain_set);
void check_saved_integers(const std::vector<int>& integers, const Model& model);

}  // namespace warpfrog
