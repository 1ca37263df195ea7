#include "host/formats/netcdf/netcdf_group.hpp"

#include <fmt/core.h>
#include <hdf5_hl.h>

#include <numeric>

namespace warpfrog {

NetcdfGroup::NetcdfGroup(hid_t file, const std::string& name, int& next_dimension_id)
    : group_(hdf5::create_group(file, name)), next_dimension_id_(next_dimension_id) {}

NetcdfGroup::Dimensions NetcdfGroup::add_chain_and_draw(std::size_t chains, std::size_t draws) {
  return {add_dimension("chain", chains, 0), add_dimension("draw", draws, 0)};
}

NetcdfGroup::Dimensions NetcdfGroup::add_dimensions(Dimensions dimensions, const std::string& name,
                                                    std::span<const int> sizes, const Labels& labels) {
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    const std::string dimension = unused_name(fmt::format("{}_dim_{}", name, d));
    dimensions.push_back(
        add_dimension(dimension, sizes[d], 1, d < labels.size() ? labels[d] : Labels::value_type()));
  }
  return dimensions;
}

hdf5::Handle NetcdfGroup::add_variable(const std::string& name, hid_t type, const Dimensions& dimensions) {
  std::vector<hsize_t> shape;
  std::vector<int> ids;
  for (const Dimension* dimension : dimensions) {
    shape.push_back(dimension->size);
    ids.push_back(dimension->id);
  }
  const bool is_renamed = dimension_names_.contains(name);
  hdf5::Handle dataset = hdf5::create_dataset(group_, is_renamed ? unused_name(name) : name, type, shape);
  if (is_renamed) hdf5::set_attribute(dataset, "stan_name", name);
  for (unsigned d = 0; d < dimensions.size(); ++d)
    hdf5::checked(H5DSattach_scale(dataset, dimensions[d]->scale, d));
  const hsize_t rank = ids.size();
  if (rank > 0) hdf5::set_int32_attribute(dataset, "_Netcdf4Coordinates", {&rank, 1}, ids.data());
  return dataset;
}

std::string NetcdfGroup::unused_name(std::string name) {
  while (!reserved_.insert(name).second) name += '_';
  return name;
}

const NetcdfGroup::Dimension* NetcdfGroup::add_dimension(const std::string& name, std::size_t size,
                                                         int origin, std::span<const std::string> labels) {
  reserved_.insert(name);
  dimension_names_.insert(name);
  const hsize_t length = size;
  const hdf5::Handle type = labels.empty() ? hdf5::Handle(H5Tcopy(H5T_NATIVE_INT)) : hdf5::string_type();
  const Dimension& dimension = dimensions_.emplace_back(
      Dimension{hdf5::create_dataset(group_, name, type, {&length, 1}), length, next_dimension_id_++});
  if (labels.empty()) {
    std::vector<int> indexes(size);
    std::iota(indexes.begin(), indexes.end(), origin);
    hdf5::write_all(dimension.scale, type, indexes.data());
  } else {
    hdf5::write_strings(dimension.scale, labels);
  }
  hdf5::checked(H5DSset_scale(dimension.scale, name.c_str()));
  hdf5::set_int32_attribute(dimension.scale, "_Netcdf4Dimid", {}, &dimension.id);
  return &dimension;
}

}  // namespace warpfrog
