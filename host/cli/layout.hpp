// Numbers, columns and paragraphs for a terminal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpfrog::cli {

using Cells = std::vector<std::string>;

// The first row is the header and the first column has names. A row of one cell is a remark.
std::string lay_out(std::vector<Cells> table);

// NaN is a dash.
std::string fixed(double value, int decimals);

// To the place of the last of `digits` significant digits of `scale`: further digits would be noise.
std::string at_scale(double value, double scale, int digits);

// Later lines are indented as far as the first.
std::string wrapped(std::string_view text, std::string_view first_indent = "");

}  // namespace warpfrog::cli
