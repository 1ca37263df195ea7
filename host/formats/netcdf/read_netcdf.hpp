// Reads the variables of any NetCDF-4 file in ArviZ's layout.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "host/formats/netcdf/hdf5.hpp"
#include "host/formats/text/element_names.hpp"
#include "host/inference/draws/draw_table.hpp"
#include "models/stan/model.hpp"

namespace warpfrog {

struct StoredVariable {
  hdf5::Handle dataset;
  Variable variable;  // its dimensions leave out chain and draw
  Labels labels;
  std::size_t chains = 0;  // both 0 if it does not vary by draw
  std::size_t draws = 0;
};

// The result is empty if the name is absent, or is that of a coordinate or a group.
std::optional<StoredVariable> open_variable(hid_t group, const std::string& name);
std::optional<StoredVariable> open_variable(hid_t file, const std::string& group, const std::string& name);

// The draws of a variable that varies by draw. They are read when they are asked for, and the table keeps the
// file open. A failure is then a UserError that names `path`.
DrawTable stored_draws(const std::filesystem::path& path, const StoredVariable& stored);

bool is_numeric(const StoredVariable& stored);

// How many of `chains` form an ensemble, or 0 if they are independent.
std::size_t stored_walkers(hid_t file, std::size_t chains);

// Whether the model is a C++ function, so that the fit holds no program.
bool is_of_function(hid_t file);

// Runs `read`, and turns its failures into a UserError that names the file.
void blame_file(const std::filesystem::path& path, const std::function<void()>& read);

// Refuses a fit that is damaged, or in a newer format.
hdf5::Handle open_netcdf(const std::filesystem::path& path);

}  // namespace warpfrog
