// The `compare` command as a function.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "host/analysis/loo.hpp"

namespace warpfrog {

struct CompareJob {
  std::vector<std::filesystem::path> fits;  // a folder stands for its CSV files, as chains of one fit
  StoredNames names;
  std::string criterion = "loo";     // or waic
  std::string weights = "stacking";  // or pseudo-bma, or pseudo-bma+ with the bootstrap
  std::string device = "auto";
  bool ignore_names = false;  // lets the observed variables' names differ
};

struct ComparedModel {
  std::size_t input = 0;  // its place in `CompareJob::fits`
  std::string name;
  LooTotals totals;
  Estimate difference;  // from the best model, by the criterion
  double weight = 0;

  bool is_clearly_worse() const;  // than the best model
};

struct Comparison {
  std::size_t observations = 0;
  std::vector<ComparedModel> models;  // the best model first
  std::vector<std::string> warnings;
};

// Throws UserError for fits to different observations.
Comparison compare_fits(const CompareJob& job);

// Compares fits that need not be files. `job.fits` only names them in messages.
Comparison compare_results(const CompareJob& job, const std::vector<std::string>& names,
                           const std::function<LooResult(std::size_t)>& result_of);

// Each file's name without its extension, or its path where those clash. Throws UserError for a repeat.
std::vector<std::string> model_names(const std::vector<std::filesystem::path>& fits);

}  // namespace warpfrog
