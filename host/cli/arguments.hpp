// From the command line to a job.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "host/analysis/checks.hpp"
#include "host/analysis/compare.hpp"
#include "host/analysis/diagnose.hpp"
#include "host/analysis/export.hpp"
#include "host/analysis/grid.hpp"
#include "host/analysis/prior.hpp"
#include "host/analysis/summarize_files.hpp"
#include "host/analysis/throughput.hpp"
#include "host/cli/tables.hpp"
#include "host/report/report.hpp"
#include "host/services/model_jobs.hpp"

namespace warpfrog::cli {

struct Arguments {
  // A string is the text of --help or --version.
  std::variant<std::string, SampleJob, ResumeJob, DensityJob, GridJob, BenchJob, SummaryJob, DiagnoseJob,
               LooJob, CompareJob, PriorJob, PredictJob, CheckJob, ExportJob, ReportJob>
      job;
  bool json = false;
  TableOptions table;
};

// `words` follow the program's name. Throws UserError for a command line that makes no sense.
Arguments parse_arguments(const std::vector<std::string>& words);

}  // namespace warpfrog::cli
