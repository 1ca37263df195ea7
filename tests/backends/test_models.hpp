#pragma once

#include <array>
#include <filesystem>
#include <string>

#include "models/stan/model.hpp"

namespace warpfrog {

// Each simulates its own data.
inline constexpr std::array test_models = {"gather", "recurrence", "reduction",
                                           "dense",  "branches",   "predictive"};

// The build and the bundle both put the folders `test-models` and `examples` there.
inline std::filesystem::path beside_executable(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

inline Model load_test_model(const std::string& name) {
  return {Program::from_file(beside_executable("test-models/" + name + ".stan")), {}, 1};
}

}  // namespace warpfrog
