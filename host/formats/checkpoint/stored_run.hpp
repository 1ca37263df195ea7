// A run that can go on, from its checkpoint or from its fit.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "host/formats/checkpoint/checkpoint_format.hpp"

namespace warpfrog {

struct StoredRun {
  RunInputs inputs;
  Platform platform;              // a fit does not record the processor
  std::optional<SavedRun> saved;  // empty if the run had not begun. It reads the file for draws
  std::optional<CheckpointContents> checkpoint;  // without its inputs
};

// Both throw UserError, with the file's name, for one that is damaged or of another kind.
StoredRun run_in_checkpoint(const std::filesystem::path& path);
StoredRun run_in_fit(const std::filesystem::path& path);

// Empty unless the file is a fit whose run was stopped.
std::optional<std::string> id_of_incomplete_fit(const std::filesystem::path& path);

// The groups, variables and attributes that a run of the model does not write.
std::vector<std::string> additions_to_fit(const std::filesystem::path& path, const Model& model);

}  // namespace warpfrog
