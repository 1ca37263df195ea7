// Where a model's program and data come from.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "host/formats/data/data_sources.hpp"

namespace warpfrog {

struct ModelFiles {
  std::filesystem::path program;
  std::vector<std::filesystem::path> include_paths;
  DataSources data;
  std::optional<std::string> text = {};  // the program itself, which `program` then only names

  Program load_program() const {
    return text ? Program::from_text(*text, program.string(), include_paths)
                : Program::from_file(program, include_paths);
  }
};

}  // namespace warpfrog
