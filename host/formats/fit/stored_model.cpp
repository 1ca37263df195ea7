#include "host/formats/fit/stored_model.hpp"

#include <fmt/core.h>

#include <sstream>

#include "host/formats/fit/fit.hpp"
#include "host/formats/memory_fit.hpp"
#include "host/formats/netcdf/read_netcdf.hpp"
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

std::vector<double> read_numbers(const StoredVariable& stored) {
  std::vector<double> values(element_count(stored.variable.dims));
  if (!values.empty()) hdf5::read_all(stored.dataset, hdf5::type_of<double>(), values.data());
  return values;
}

DrawTable read_points(const std::filesystem::path& path, hid_t file) {
  const auto open_part = [&](const char* name) {
    const std::optional<StoredVariable> stored = open_variable(file, unconstrained_group, name);
    return stored && stored->variable.dims.size() == 1 ? stored_draws(path, *stored) : DrawTable();
  };
  DrawTable reals = open_part(unconstrained_name);
  if (reals.rows() == 0) throw UserError(fmt::format("it has no draws in a group {}", unconstrained_group));
  const DrawTable integers = open_part("integers");
  if (integers.chains() != reals.chains() || integers.draws() != reals.draws()) return reals;
  return DrawTable::join_columns({reals, integers}, reals.chains(), reals.draws());
}

// Commands run the model from the unconstrained draws, so they would ignore a cut of the posterior alone.
void require_same_draws(hid_t file, const DrawTable& points) {
  for_each_variable(file, "posterior", [&](const StoredVariable& stored) {
    if (stored.chains == 0 || (stored.chains == points.chains() && stored.draws == points.draws())) return;
    throw UserError(
        fmt::format("its groups posterior and {} differ in their chains or draws. Cut all groups alike",
                    unconstrained_group));
  });
}

LabelledData read_data(hid_t file, const std::filesystem::path& path) {
  LabelledData data;
  for (const std::string group : {"observed_data", "constant_data", "posterior"}) {
    for_each_variable(file, group, [&](const StoredVariable& stored) {
      data.labels[stored.variable.name] = stored.labels;
      if (group == "posterior" || stored.chains > 0 || !is_numeric(stored)) return;
      data.values[stored.variable.name] = {stored.variable.dims, read_numbers(stored), path.string()};
      std::istringstream levels(hdf5::text_attribute(stored.dataset, "levels").value_or(""));
      for (std::string level; std::getline(levels, level);)
        data.levels[stored.variable.name].push_back(level);
    });
  }
  return data;
}

}  // namespace

LabelledData read_stored_data(const std::filesystem::path& path) {
  LabelledData data;
  blame_file(path, [&] { data = read_data(open_netcdf(path), path); });
  return data;
}

StoredModel read_stored_model(const std::filesystem::path& path) {
  if (!std::filesystem::exists(location_of(path)))
    throw UserError(fmt::format("{} does not exist", path.string()));
  if (!is_netcdf(path)) {
    throw UserError(fmt::format("{} is not a fit that `warpfrog sample` wrote", path.string()));
  }
  StoredModel model;
  std::optional<std::string> text;
  blame_file(path, [&] {
    const hdf5::Handle file = open_netcdf(path);
    text = hdf5::text_attribute(file, "program");
    if (is_of_function(file)) {
      throw UserError(
          "its model is a C++ function, which a file cannot hold, so nothing here can run it. Draw "
          "predictions in that function, with `generate`");
    }
    if (!text) throw UserError("it holds no program, so it is not a fit that `warpfrog sample` wrote");
    model.seed = static_cast<std::uint32_t>(hdf5::number_attribute(file, "seed").value_or(0));
    model.converged = hdf5::number_attribute(file, "converged") != 0;
    model.points = read_points(path, file);
    require_same_draws(file, model.points);
    model.walkers = stored_walkers(file, model.points.chains());
    model.data = read_data(file, path);
  });
  model.program = Program::from_text(*text, fmt::format("the program in {}", path.string()));
  return model;
}

}  // namespace warpfrog
