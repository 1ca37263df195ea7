// Results as text for people.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/analysis/rows.hpp"
#include "host/services/request.hpp"
#include "host/support/number_text.hpp"
#include "models/stan/observations.hpp"

namespace warpfrog {

struct CompareJob;
struct Comparison;
struct LooResult;

using Cells = std::vector<std::string>;

// The first row is the header and the first column has names. A row of one cell is a remark.
std::string lay_out(std::vector<Cells> table);
// Wraps the text, and indents later lines as far as the first.
std::string wrapped(std::string_view text, std::string_view first_indent = "");
std::string bullets(const std::vector<std::string>& messages, const View& view);

// Formats the shape as "4 chains of 100 draws".
std::string shape_of(std::size_t chains, std::size_t draws);
// The lines of the program that were taken as observations, or nothing if there are none.
std::string lines_text(const std::vector<SourceLine>& lines, const std::string& ending = "");
std::string verdict_text(const SampleResult& run, const View& view);

// Adds the HDI and nested R-hat if a mass is given. `hint` says how to see the rows that are left out.
std::string summary_table(const Fit& fit, const View& view, std::optional<double> hdi_mass,
                          const std::string& hint);
std::string loo_table(const LooResult& result, const View& view);
std::string comparison_table(const Comparison& comparison, const CompareJob& job, const View& view);

}  // namespace warpfrog
