// Draws in CSV, one file for each part, as `warpfrog summary` reads and judges them.
#include "host/analysis/summarize_files.hpp"
#include "tests/fuzz/targets.hpp"

namespace warpfrog::fuzz {

void run_fit(std::string_view input) {
  SummaryJob job;
  for (const std::string_view part : parts_of(input)) {
    job.files.push_back(file_with(std::to_string(job.files.size()) + ".csv", part));
  }
  const Fit fit = summarize_files(job);
  const SampleResult& run = fit.run;
  require(run.chains > 0 && run.draws > 0, "a fit has draws");
  require(run.values.size() == run.summary.size() * run.chains * run.draws, "draws fill their sizes");
}

}  // namespace warpfrog::fuzz
