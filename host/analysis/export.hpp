// The `export` command as a function.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/analysis/pointwise.hpp"
#include "host/formats/data/data_sources.hpp"
#include "host/formats/fit/fit.hpp"

namespace warpfrog {

struct ExportJob {
  std::vector<std::filesystem::path> files;  // their chains are taken together
  std::string format;                        // csv, cmdstan or arviz; if empty, by the extension
  std::filesystem::path output;              // CmdStan's files get "_1", "_2", ... before the extension

  // These options apply to CSV output.
  DrawSelection selection;
  std::vector<std::string> only;
  bool use_labels = false;

  // These options apply to ArviZ output.
  std::vector<std::string> groups;  // if empty, log_likelihood
  PointwiseOptions options;
};

// Returns the files that it wrote.
std::vector<std::filesystem::path> export_fit(const ExportJob& job, const Notify& notify);

}  // namespace warpfrog
