// Writes NetCDF-4's dimensions and variables, as HDF5 dimension scales and datasets.
#pragma once

#include <deque>
#include <set>
#include <string>
#include <vector>

#include "host/formats/netcdf/hdf5.hpp"
#include "host/formats/text/element_names.hpp"

namespace warpfrog {

class NetcdfGroup {
 public:
  struct Dimension {
    hdf5::Handle scale;
    hsize_t size;
    int id;
  };
  using Dimensions = std::vector<const Dimension*>;

  // Dimensions are numbered through the whole file, by `next_dimension_id`.
  NetcdfGroup(hid_t file, const std::string& name, int& next_dimension_id);

  // Keeps a variable's name from being given to anything else.
  void reserve(const std::string& name) { reserved_.insert(name); }

  // The dimension's coordinates are `labels`, or else count from `origin`.
  const Dimension* add_dimension(const std::string& name, std::size_t size, int origin,
                                 std::span<const std::string> labels = {});

  // Adds `chain` and `draw`, counted from 0. They are never renamed, since ArviZ depends on these names.
  Dimensions add_chain_and_draw(std::size_t chains, std::size_t draws);

  // Adds NAME_dim_0 and so on after `dimensions`, with labels or Stan's indexes for coordinates.
  Dimensions add_dimensions(Dimensions dimensions, const std::string& name, std::span<const int> sizes,
                            const Labels& labels);

  // A variable that has the name of a dimension gets underscores after it, and the attribute `stan_name`.
  hdf5::Handle add_variable(const std::string& name, hid_t type, const Dimensions& dimensions);

 private:
  std::string unused_name(std::string name);

  hdf5::Handle group_;
  int& next_dimension_id_;
  std::set<std::string> reserved_;
  std::set<std::string> dimension_names_;
  std::deque<Dimension> dimensions_;
};

}  // namespace warpfrog
