#pragma once

#include <array>
#include <filesystem>
#include <string>

#include "models/stan/model.hpp"

namespace warpfrog {

// Each simulates its own data.
inline constexpr std::array test_models = {"gather", "recurrence", "reduction",
                                           "dense",  "branches",   "predictive"};

// The build and the bundle both put the programs beside the executable.
inline Model load_test_model(const std::string& name) {
  const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "test-models";
  return {Program::from_file(folder / (name + ".stan")), {}, 1};
}

}  // namespace warpfrog
