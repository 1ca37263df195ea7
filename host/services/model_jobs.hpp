// `sample` and `resume` as functions: from a program and its data, or from a saved run, to a fit.
#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "host/formats/fit/fit.hpp"
#include "host/formats/model_files.hpp"

namespace warpfrog {

struct SampleJob {
  ModelFiles model;
  SampleOptions options;
  std::string init;    // a radius or a file, which overrides `options` unless it is empty
  std::string metric;  // one of `metric_names` or a file, which overrides `options` unless it is empty
  std::filesystem::path output;
  std::optional<double> checkpoint_every = {};  // in seconds
  bool restart = false;                         // discards the checkpoint of an earlier run
};

// An output that cannot be written, or that is one of the inputs, is refused before any work is done. An
// existing file is replaced only by a complete fit. A run that is stopped leaves a checkpoint, and returns a
// fit that is not complete. An output in memory has no checkpoint. See docs/checkpoints.md.
Fit sample_to_file(const SampleJob& job, const Notify& notify, const ProgressCallback& progress = {});

struct ResumeJob {
  std::filesystem::path fit;     // it need not exist if its checkpoint does
  std::filesystem::path output;  // defaults to `fit`
  std::optional<int> draws;      // a new total for each chain
  std::optional<double> ess;
  std::optional<int> threads;
  std::optional<double> memory;
  std::string device = "auto";  // `auto` keeps the run's device
  std::optional<double> checkpoint_every;
  bool restart = false;  // discards a checkpoint at another output
  std::stop_token stop;
};

// Continues an unfinished run or extends a finished one. In other respects it behaves as `sample_to_file`.
// `Fit::file` is empty if there was nothing to do.
Fit resume_to_file(const ResumeJob& job, const Notify& notify, const ProgressCallback& progress = {});

// Tells the user of a stopped run where its draws and its checkpoint are, and how to go on.
std::string stop_advice(const Fit& fit);

}  // namespace warpfrog
