#pragma once

#include <filesystem>

namespace warpfrog {

// Throws UserError if the name for a new NetCDF file has the extension of another format.
void require_netcdf_name(const std::filesystem::path& output);

}  // namespace warpfrog
