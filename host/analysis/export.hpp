// The `export` command as a function.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/files/data_sources.hpp"
#include "host/files/fit.hpp"

namespace warpfrog {

struct ExportJob {
  std::vector<std::filesystem::path> files;  // their chains are taken together
  std::string format;                        // cmdstan or csv; if empty, csv
  std::filesystem::path output;              // CmdStan's files get "_1", "_2", ... before the extension

  DrawSelection selection;
  std::vector<std::string> only;
  bool use_labels = false;
};

// Gives the files that it wrote.
std::vector<std::filesystem::path> export_fit(const ExportJob& job, const Notify& notify);

}  // namespace warpfrog
