#pragma once

#include <string>

#include "host/analysis/grid.hpp"

namespace warpfrog::cli {

// The summary of each axis, after the points themselves if they are few or `all_rows`.
std::string grid_table(const PosteriorGrid& grid, bool all_rows);

std::string grid_json(const PosteriorGrid& grid);

}  // namespace warpfrog::cli
