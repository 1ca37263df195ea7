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
inline constexpr const char* state_attribute = "sampler_state";  // an attribute of `position`

struct StoredModel {
  Program program;
  // Its labels include those of the parameters.
  LabelledData data;
  std::uint32_t seed = 0;
  bool converged = false;
  DrawTable points;         // the unconstrained draws, read from the file on demand
  std::size_t walkers = 0;  // chains in each ensemble, or 0 if they are independent
};

// Throws UserError for any other file than a fit of warpfrog's.
StoredModel read_stored_model(const std::filesystem::path& path);

// The numbers in `observed_data` and `constant_data` of any ArviZ file.
LabelledData read_stored_data(const std::filesystem::path& path);

}  // namespace warpfrog
