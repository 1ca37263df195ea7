// An array of a NetCDF file whose dimensions start with chain and draw. The file holds it as
// [chain][draw][element], and memory as [element][chain][draw], for any range of elements at a time.
#pragma once

#include <cstddef>

#include "host/formats/netcdf/hdf5.hpp"
#include "host/inference/draws/draw_table.hpp"

namespace warpfrog {

void read_elements(hid_t dataset, std::size_t first, std::size_t count, double* block);
void write_elements(hid_t dataset, std::size_t first, std::size_t count, const double* block);

// Reads a box of the array. Its first number goes to `out[0]`.
void read_draws(hid_t dataset, const DrawBox& box, double* out, const DrawStrides& strides);

// Writes the whole array.
void write_table(hid_t dataset, const DrawTable& table);

}  // namespace warpfrog
