// Where a model's program and data come from.
#pragma once

#include <filesystem>
#include <vector>

#include "host/formats/data/data_sources.hpp"

namespace warpfrog {

struct ModelFiles {
  std::filesystem::path program;
  std::vector<std::filesystem::path> include_paths;
  DataSources data;
};

}  // namespace warpfrog
