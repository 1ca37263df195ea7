#include "host/analysis/arviz_groups.hpp"

#include <algorithm>

#include "host/analysis/blocks.hpp"
#include "host/formats/netcdf/draws_dataset.hpp"
#include "host/formats/netcdf/read_netcdf.hpp"
#include "models/library/value.hpp"

namespace warpfrog {
namespace {

struct Layout {
  std::vector<int> dims;
  Labels labels;
};

Layout layout_of(hid_t file, std::span<const Observation> observations) {
  const std::optional<StoredVariable> data = open_variable(file, "observed_data", observations[0].variable);
  if (data && std::cmp_equal(element_count(data->variable.dims), observations.size())) {
    return {data->variable.dims, data->labels};
  }
  Layout layout{{static_cast<int>(observations.size())}, Labels(1)};
  for (const Observation& observation : observations) layout.labels[0].push_back(observation.name);
  return layout;
}

}  // namespace

ArvizGroups::ArvizGroups(const std::filesystem::path& file) : file_(hdf5::open_file_to_extend(file)) {
  for (const std::string& group_name : hdf5::member_names(hdf5::open(file_, "/"))) {
    const hdf5::Handle group = hdf5::open(file_, group_name);
    if (H5Iget_type(group) != H5I_GROUP) continue;
    for (const std::string& name : hdf5::member_names(group)) {
      const double id = hdf5::number_attribute(hdf5::open(group, name), "_Netcdf4Dimid").value_or(-1);
      next_dimension_id_ = std::max(next_dimension_id_, static_cast<int>(id) + 1);
    }
  }
}

NetcdfGroup ArvizGroups::replace_group(const std::string& name) {
  if (hdf5::has_member(file_, name)) hdf5::checked(H5Ldelete(file_, name.c_str(), H5P_DEFAULT));
  return {file_, name, next_dimension_id_};
}

void ArvizGroups::add(const std::string& name, Pointwise& source) {
  const std::vector<Observation>& all = source.observations;
  NetcdfGroup group = replace_group(name);
  for (const Observation& observation : all) group.reserve(observation.variable);
  const NetcdfGroup::Dimensions chain_and_draw = group.add_chain_and_draw(source.chains, source.draws);
  const std::size_t length = block_length(source);
  std::vector<double> block;
  for (std::size_t first = 0, past = 0; first < all.size(); first = past) {
    const std::string& variable = all[first].variable;
    while (past < all.size() && all[past].variable == variable) ++past;
    const Layout layout = layout_of(file_, std::span(all).subspan(first, past - first));
    const hdf5::Handle dataset =
        group.add_variable(variable, hdf5::type_of<double>(),
                           group.add_dimensions(chain_and_draw, variable, layout.dims, layout.labels));
    for (std::size_t from = first; from < past; from += length) {
      const std::size_t count = std::min(length, past - from);
      block.resize(count * source.chains * source.draws);
      source.compute(from, count, block);
      write_elements(dataset, from - first, count, block.data());
    }
  }
}

void ArvizGroups::add(const std::string& name, const Draws& draws, LabelsByName labels) {
  for (const Variable& variable : draws.variables) {
    for (const char* group : {"posterior", "observed_data"}) {
      const std::optional<StoredVariable> namesake = open_variable(file_, group, variable.name);
      if (namesake && namesake->variable.dims == variable.dims) labels[variable.name] = namesake->labels;
    }
  }
  NetcdfGroup group = replace_group(name);
  write_draws(group, draws, labels);
}

}  // namespace warpfrog
