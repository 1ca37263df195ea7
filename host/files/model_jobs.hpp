// The `sample` and `density` commands as functions: from files to a model, and from its run to a file.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/files/data_sources.hpp"
#include "host/files/fit.hpp"

namespace warpfrog {

struct ModelFiles {
  std::filesystem::path program;
  std::vector<std::filesystem::path> include_paths;
  DataSources data;
};

struct SampleJob {
  ModelFiles model;
  SampleOptions options;
  std::string init;    // a radius or a file; this and the next override `options` unless they are empty
  std::string metric;  // one of `metric_names`, or a file
  std::filesystem::path output;
};

// In the working folder, and named after the program.
std::filesystem::path default_output(const ModelFiles& model);

// An output that cannot be written, or that is one of the inputs, is refused before any work is done. An
// existing file is replaced only by a complete fit.
Fit sample_to_file(const SampleJob& job, const Notify& notify, const ProgressCallback& progress = {});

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
