// Adds groups of draws to a NetCDF file in ArviZ's layout.
#pragma once

#include <filesystem>
#include <string>

#include "host/analysis/pointwise.hpp"
#include "host/formats/fit/fit.hpp"
#include "host/formats/netcdf/netcdf_group.hpp"

namespace warpfrog {

// A new group takes the place of one with its name. Failures are `hdf5::Error`s.
class ArvizGroups {
 public:
  explicit ArvizGroups(const std::filesystem::path& file);

  // Writes `source` block by block. A variable takes its shape from `observed_data` if each of its elements
  // is an observation. Otherwise it has one dimension, whose labels name the observations.
  void add(const std::string& name, Pointwise& source);

  // Variables take `labels`, and the labels of variables of the same name in `posterior` or `observed_data`.
  void add(const std::string& name, const Draws& draws, LabelsByName labels = {});

  void close() { file_.close(); }

 private:
  NetcdfGroup replace_group(const std::string& name);

  hdf5::Handle file_;
  int next_dimension_id_ = 0;
};

}  // namespace warpfrog
