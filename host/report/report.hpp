// The `report` command as a function.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "diagnostics/verdict.hpp"
#include "host/analysis/stored_pointwise.hpp"
#include "host/formats/data/data_sources.hpp"

namespace warpfrog {

struct ReportJob {
  // Each is a fit, and a folder stands for its CSV files. CSV files of one chain each are one fit together.
  std::vector<std::filesystem::path> fits;
  std::vector<std::string> labels;               // the fits' names; an empty one is taken from the file
  bool join = false;                             // all files are chains of one fit
  std::filesystem::path output = "report.html";  // a path in memory is not written to
  std::vector<std::string> only;                 // variables or elements; all if empty
  std::vector<std::string> truth;                // each a JSON or R dump file, or NAME=VALUE
  Data true_values;                              // further true values, given in memory
  std::string predictor;  // a data variable, or a column such as "X[,2]"; chosen if empty
  double hdi_mass = SummaryOptions().hdi_mass;
  std::optional<std::uint32_t> seed;  // the fit's own if empty
  StoredNames names;
  bool ignore_names = false;  // as in CompareJob
};

struct ReportedFit {
  std::string name;
  Verdict verdict;
};

struct ReportResult {
  std::string page;
  std::vector<ReportedFit> fits;
  std::vector<std::string> plots;      // the plots' ids in the page
  std::vector<std::string> omissions;  // what could not be computed, and why
};

// Throws UserError for a file that `summary` would refuse, and for options that do not suit the fits.
ReportResult write_report(const ReportJob& job, const Notify& notify);

}  // namespace warpfrog
