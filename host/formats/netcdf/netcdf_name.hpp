#pragma once

#include <filesystem>

namespace warpfrog {

// For a NetCDF file that is to be written. Throws UserError if its extension promises another format.
void require_netcdf_name(const std::filesystem::path& output);

}  // namespace warpfrog
