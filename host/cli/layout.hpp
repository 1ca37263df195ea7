// Columns and paragraphs for a terminal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "host/support/number_text.hpp"

namespace warpfrog::cli {

using Cells = std::vector<std::string>;

// The first row is the header and the first column has names. A row of one cell is a remark.
std::string lay_out(std::vector<Cells> table);

// Later lines are indented as far as the first.
std::string wrapped(std::string_view text, std::string_view first_indent = "");

}  // namespace warpfrog::cli
