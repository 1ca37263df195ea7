#include "host/formats/netcdf/netcdf_name.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/formats/text/text_file.hpp"
#include "host/support/error.hpp"

namespace warpfrog {

void require_netcdf_name(const std::filesystem::path& output) {
  constexpr std::string_view others[] = {".csv", ".tsv",   ".txt",  ".json", ".stan",    ".r",   ".rds",
                                         ".rda", ".rdata", ".html", ".xlsx", ".parquet", ".npz", ".pkl",
                                         ".gz",  ".zip",   ".pdf",  ".png",  ".svg"};
  if (std::ranges::count(others, lower_case(output.extension().string())) == 0) return;
  throw UserError(
      fmt::format("{} would hold NetCDF, so name it {}. `warpfrog export` then gives a fit's draws as CSV",
                  output.string(), output.filename().replace_extension(".nc").string()));
}

}  // namespace warpfrog
