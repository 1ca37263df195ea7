// The `sample`, `resume` and `density` commands as functions: from files to a model, and from its run to a
// file.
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
  std::string init;    // a radius or a file; this and the next override `options` unless they are empty
  std::string metric;  // one of `metric_names`, or a file
  std::filesystem::path output;
  std::optional<double> checkpoint_every = {};  // in seconds
  bool restart = false;                         // discards the checkpoint of an earlier run
};

// In the working folder, and named after the program.
std::filesystem::path default_output(const ModelFiles& model);

// An output that cannot be written, or that is one of the inputs, is refused before any work is done. An
// existing file is replaced only by a complete fit. A run that is stopped leaves a checkpoint, and returns a
// fit that is not complete. See docs/checkpoints.md.
Fit sample_to_file(const SampleJob& job, const Notify& notify, const ProgressCallback& progress = {});

struct ResumeJob {
  std::filesystem::path fit;     // it need not exist if its checkpoint does
  std::filesystem::path output;  // the fit, if empty
  std::optional<int> draws;      // a new total for each chain
  std::optional<double> ess;
  std::optional<int> threads;
  std::optional<double> memory;
  std::string device = "auto";  // that of the run
  std::optional<double> checkpoint_every;
  bool restart = false;  // discards a checkpoint at another output
  std::stop_token stop;
};

// Continues an unfinished run or extends a finished one, and otherwise is as `sample_to_file`. `Fit::file` is
// empty if there was nothing to do.
Fit resume_to_file(const ResumeJob& job, const Notify& notify, const ProgressCallback& progress = {});

// For a fit that is not complete: where things are, and what to type.
std::string stop_advice(const Fit& fit);

struct DensityJob {
  ModelFiles model;
  std::filesystem::path points;
  // In place of `points`: files of parameters by name, and the variables that are observed.
  std::vector<std::filesystem::path> values;
  std::vector<std::string> observed;
  std::string device = "auto";
  std::uint32_t seed = 0;
};

std::vector<PointDensity> density_at_points(const DensityJob& job, const Notify& notify);

}  // namespace warpfrog
