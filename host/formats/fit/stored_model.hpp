// What a fit holds for running its model again.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "host/formats/data/data_sources.hpp"
#include "host/inference/draws/draw_table.hpp"

namespace warpfrog {

inline constexpr const char* unconstrained_group = "unconstrained_posterior";
inline constexpr const char* unconstrained_name = "position";
inline constexpr const char* state_attribute = "sampler_state";  // of that variable

struct StoredModel {
  Program program;
  // With the labels of the parameters too.
  LabelledData data;
  std::uint32_t seed = 0;
  bool converged = false;
  DrawTable points;         // unconstrained, and read from the file when they are needed
  std::size_t walkers = 0;  // as in DrawsView
};

// Throws UserError for any other file than a fit of warpfrog's.
StoredModel read_stored_model(const std::filesystem::path& path);

// The numbers in `observed_data` and `constant_data` of any ArviZ file.
LabelledData read_stored_data(const std::filesystem::path& path);

}  // namespace warpfrog
