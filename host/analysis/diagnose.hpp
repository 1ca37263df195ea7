// The `diagnose` command as a function.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "diagnostics/profile.hpp"
#include "host/formats/fit/fit.hpp"

namespace warpfrog {

struct DiagnoseJob {
  std::vector<std::filesystem::path> files;  // their chains are taken together
  DrawSelection selection;
  std::vector<std::string> only;  // if empty, the parameters
  std::vector<std::string> show;  // all if empty
  std::size_t lags = 50;
  std::size_t bins = 20;
  std::size_t points = 128;
  // Keeps at most this many elements, choosing those with the lowest ESS.
  std::optional<std::size_t> most_elements;
};

inline constexpr std::array ess_probabilities = {0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99};

// A statistic that was not asked for is left empty.
struct ElementProfile {
  std::string name;
  std::string label;
  std::vector<double> autocorrelations;
  std::vector<double> quantile_ess;  // at `ess_probabilities`
  std::vector<EssSoFar> ess_growth;
  std::vector<std::vector<double>> rank_histograms;
  std::optional<KernelDensity> density;
};

struct Diagnosis {
  std::size_t chains = 0;
  std::size_t draws = 0;
  std::vector<ElementProfile> elements;
  std::size_t omitted = 0;              // the number of elements beyond `most_elements`
  std::vector<std::string> not_finite;  // elements that have no profile
  std::vector<double> e_bfmi;           // of each chain
};

Diagnosis diagnose(const DiagnoseJob& job);

}  // namespace warpfrog
