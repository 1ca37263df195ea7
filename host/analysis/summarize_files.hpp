// The `summary` command as a function.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "host/formats/fit/fit.hpp"

namespace warpfrog {

struct SummaryJob {
  std::vector<std::filesystem::path> files;  // their chains are taken together
  DrawSelection selection;
  double hdi_mass = SummaryOptions().hdi_mass;
  std::optional<int> superchains;
  std::string device = "auto";
};

// Whether statistics of stored draws go to the GPU. `auto` stays on the host, where the draws already are.
// `cuda` throws NoGpu if there is no card, and stays on the host if this build has no summaries for the card
// and its driver.
bool wants_device(const std::string& device);

// Returns the fit with a summary and a verdict, which is the one that `sample` stored if there is one.
Fit summarize_files(const SummaryJob& job);

}  // namespace warpfrog
