#pragma once

#include "host/analysis/arviz_groups.hpp"
#include "host/analysis/drawn_model.hpp"

namespace warpfrog {

// Makes a NetCDF file for groups of draws. Its `observed_data` has the variables that `predicted` has
// elements of, with NaN for those that the data lacks. `predicted` may be null.
ArvizGroups start_results_file(const std::filesystem::path& path, const DrawnModel& drawn,
                               const Pointwise* predicted);

}  // namespace warpfrog
