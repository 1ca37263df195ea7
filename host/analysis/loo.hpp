// The `loo` command as a function.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "diagnostics/loo.hpp"
#include "host/analysis/stored_pointwise.hpp"

namespace warpfrog {

struct LooJob {
  std::vector<std::filesystem::path> files;  // chains of one run; a folder stands for its CSV files
  StoredNames names;                         // for a fit, `observed` names data variables
  std::string device = "auto";
  bool pit = false;
};

struct LooResult {
  std::size_t chains = 0;
  std::size_t draws = 0;
  std::vector<Observation> observations;
  std::vector<SourceLine> lines;  // empty where the log-likelihood is a variable
  std::vector<ObservationLoo> pointwise;
  LooTotals totals;
  std::vector<double> pit;  // if asked for
  bool has_failed_verdict = false;
  std::vector<std::string> warnings;
};

// Holds two blocks of observations at a time. Throws UserError for a log-likelihood that is not finite.
LooResult cross_validate(const LooJob& job);

// The inputs of `cross_validate_draws`, which takes draws that need not be in a file.
struct LooSources {
  std::unique_ptr<Pointwise> log_likelihood;
  std::unique_ptr<Pointwise> predictive;  // for LOO-PIT
  std::size_t walkers = 0;
  bool has_failed_verdict = false;
};

LooResult cross_validate_draws(const LooSources& sources, const std::string& device);

// Replaces each folder by the CSV files in it.
std::vector<std::filesystem::path> with_folders_opened(const std::vector<std::filesystem::path>& paths);

}  // namespace warpfrog
