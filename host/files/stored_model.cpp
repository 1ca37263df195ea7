#include "host/files/stored_model.hpp"

#include <fmt/core.h>

#include <sstream>

#include "host/files/fit.hpp"
#include "host/files/read_netcdf.hpp"
#include "models/library/value.hpp"

namespace warpfrog {
namespace {

template <class Visit>
void for_each_variable(hid_t file, const std::string& group_name, Visit visit) {
  if (!hdf5::has_member(file, group_name)) return;
  const hdf5::Handle group = hdf5::open(file, group_name);
  for (const std::string& name : hdf5::member_names(group)) {
    if (const std::optional<StoredVariable> stored = open_variable(group, name)) visit(*stored);
  }
}

std::vector<double> read_numbers(const StoredVariable& stored, std::size_t rows) {
  std::vector<double> values(rows * element_count(stored.variable.dims));
  if (!values.empty()) hdf5::read_all(stored.dataset, hdf5::type_of<double>(), values.data());
  return values;
}

void append_integers(const StoredVariable& stored, Points& points) {
  const std::size_t count = stored.variable.dims[0];
  std::vector<int> integers(points.rows() * count);
  if (integers.empty()) return;
  hdf5::read_all(stored.dataset, hdf5::type_of<int>(), integers.data());
  std::vector<double> values;
  values.reserve(points.values.size() + integers.size());
  for (std::size_t row = 0; row < points.rows(); ++row) {
    values.insert(values.end(), points.row(row).begin(), points.row(row).end());
    values.insert(values.end(), integers.data() + row * count, integers.data() + (row + 1) * count);
  }
  points.values = std::move(values);
  points.dimension += count;
}

Points read_points(hid_t file) {
  Points points;
  for_each_variable(file, unconstrained_group, [&](const StoredVariable& stored) {
    if (stored.variable.name != unconstrained_name || stored.variable.dims.size() != 1) return;
    points = {stored.chains, stored.draws, static_cast<std::size_t>(stored.variable.dims[0]),
              read_numbers(stored, stored.chains * stored.draws)};
  });
  for_each_variable(file, unconstrained_group, [&](const StoredVariable& stored) {
    const bool matches = stored.chains == points.chains && stored.draws == points.draws;
    if (stored.variable.name == "integers" && stored.variable.dims.size() == 1 && matches)
      append_integers(stored, points);
  });
  if (points.rows() == 0) throw UserError(fmt::format("it has no draws in a group {}", unconstrained_group));
  points.walkers = stored_walkers(file, points.chains);
  return points;
}

}  // namespace

StoredModel read_stored_model(const std::filesystem::path& path) {
  if (!std::filesystem::exists(path)) throw UserError(fmt::format("{} does not exist", path.string()));
  if (!is_netcdf(path)) {
    throw UserError(fmt::format("{} is not a fit that `warpfrog sample` wrote", path.string()));
  }
  StoredModel model;
  std::optional<std::string> text;
  blame_file(path, [&] {
    const hdf5::Handle file = open_netcdf(path);
    text = hdf5::text_attribute(file, "program");
    if (!text) throw UserError("it holds no program, so it is not a fit that `warpfrog sample` wrote");
    model.seed = static_cast<std::uint32_t>(hdf5::number_attribute(file, "seed").value_or(0));
    model.converged = hdf5::number_attribute(file, "converged") != 0;
    model.points = read_points(file);
    for (const std::string group : {"observed_data", "constant_data", "posterior"}) {
      for_each_variable(file, group, [&](const StoredVariable& stored) {
        model.data.labels[stored.variable.name] = stored.labels;
        if (group == "posterior" || stored.chains > 0) return;
        model.data.values[stored.variable.name] = {stored.variable.dims, read_numbers(stored, 1),
                                                   path.string()};
        std::istringstream levels(hdf5::text_attribute(stored.dataset, "levels").value_or(""));
        for (std::string level; std::getline(levels, level);)
          model.data.levels[stored.variable.name].push_back(level);
      });
    }
  });
  model.program = Program::from_text(*text, fmt::format("the program in {}", path.string()));
  return model;
}

}  // namespace warpfrog
