// Results for people.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/analysis/rows.hpp"
#include "host/formats/fit/fit.hpp"
#include "models/stan/observations.hpp"

namespace warpfrog::cli {

struct TableOptions {
  bool all_rows = false;
  std::vector<std::string> only;  // variables; all if empty
};

// With the HDI and nested R-hat where a mass is given. `hint` says how to see rows that are left out.
std::string summary_table(const Fit& fit, const TableOptions& options, std::optional<double> hdi_mass,
                          const std::string& hint);

// Empty where there are none.
std::string lines_text(const std::vector<SourceLine>& lines);

std::string verdict_text(const SampleResult& run);
std::string density_table(const std::vector<PointDensity>& points);

}  // namespace warpfrog::cli
