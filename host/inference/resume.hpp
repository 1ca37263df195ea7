// Runs that are saved on their way, and that go on from where one was saved.
#pragma once

#include <cstddef>
#include <functional>

#include "host/inference/run_state.hpp"
#include "host/inference/sample.hpp"

namespace warpfrog {

// Where a run leaves its work.
class RunSaver {
 public:
  virtual ~RunSaver() = default;

  // Asked after every step, and once before the first.
  virtual bool is_due() = 0;

  // The seconds of work that may be lost.
  virtual double interval() const = 0;

  // With the first `state.draws` draws of `history`. These only grow, until `dropped_transitions` changes.
  virtual void keep(const RunState& state, const History& history) = 0;
};

struct SavedRun {
  // If it has draws but is still starting, warm-up is done again from the last of them.
  RunState state;
  // Each call gives the next few of its draws.
  std::function<History()> next_draws;
  bool has_new_goal = false;  // the options ask for other `draws` or another `ess` than they did
};

// As `sample`, and with the very result of an unbroken run. Either pointer may be null. When it is stopped or
// fails, it first gives its work to `saver`. Throws UserError if `saved` is not a run of this model.
SampleResult sample_from(const SavedRun* saved, const Model& model, const SampleOptions& options,
                         RunSaver* saver, const ProgressCallback& progress = {});

// `stop`, or that of the present StopScope if nothing can request it.
std::stop_token own_or_ambient(const std::stop_token& stop);

SampleResult stopped_at_the_start();

// With what the run had left to warpfrog as it was then chosen, whatever this machine would choose.
SampleOptions settled_options(SampleOptions options, const RunShape& shape);

// Fills in what `result` says of the run besides its draws.
void describe_run(const RunState& state, SampleResult& result);

// Throws UserError unless all of these could belong to a run of `model`.
void check_saved_state(const RunState& state, const Model& model, const ChainSet& chain_set);
void check_saved_integers(const std::vector<int>& integers, const Model& model);

}  // namespace warpfrog
