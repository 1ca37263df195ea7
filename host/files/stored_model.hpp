// What a fit holds for running its model again.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "host/files/data_sources.hpp"

namespace warpfrog {

inline constexpr const char* unconstrained_group = "unconstrained_posterior";
inline constexpr const char* unconstrained_name = "position";

// Unconstrained draws. A row is one draw of one chain, and the draws of a chain are consecutive rows.
struct Points {
  std::size_t chains = 0;
  std::size_t draws = 0;
  std::size_t dimension = 0;
  std::vector<double> values;
  std::size_t walkers = 0;  // as in DrawsView

  std::size_t rows() const { return chains * draws; }
  std::span<const double> row(std::size_t index) const {
    return {values.data() + index * dimension, dimension};
  }
};

struct StoredModel {
  Program program;
  // With the labels of the parameters too.
  LabelledData data;
  std::uint32_t seed = 0;
  bool converged = false;
  Points points;
};

// Throws UserError for any other file than a fit of warpfrog's.
StoredModel read_stored_model(const std::filesystem::path& path);

}  // namespace warpfrog
