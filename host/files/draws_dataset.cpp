#include "host/files/draws_dataset.hpp"

#include <algorithm>
#include <vector>

namespace warpfrog {
namespace {

constexpr std::size_t buffer_size = 1 << 16;  // stays in the cache while it is turned over

// A part that HDF5 can select in one go: consecutive rows, which are draws of all chains, and elements.
struct Box {
  std::vector<hsize_t> start;
  std::vector<hsize_t> shape;
  std::size_t first_row = 0;
  std::size_t rows = 0;
  std::size_t elements = 0;
};

// The longest run of at most `count` indexes from `first` that is a box in the dimensions `from` to `past`.
std::size_t fit_box(const std::vector<hsize_t>& shape, std::size_t from, std::size_t past, std::size_t first,
                    std::size_t count, Box& box) {
  std::size_t size = 1;
  bool is_whole = true;
  for (std::size_t d = past; d-- > from; first /= shape[d]) {
    box.start[d] = first % shape[d];
    box.shape[d] = is_whole ? std::min<std::size_t>(count / size, shape[d] - box.start[d]) : 1;
    is_whole = is_whole && box.shape[d] == shape[d];
    size *= box.shape[d];
  }
  return size;
}

// Calls `visit(box, offset of its corner in the block, length of a row of the block)`.
template <class Visit>
void for_each_box(hid_t dataset, std::size_t first, std::size_t count, Visit visit) {
  const std::vector<hsize_t> shape = hdf5::shape_of(dataset);
  const std::size_t rows = shape[0] * shape[1];
  Box box{shape, shape};
  for (std::size_t done = 0; done < count; done += box.elements) {
    box.elements = fit_box(shape, 2, shape.size(), first + done, count - done, box);
    const std::size_t most_rows = std::max<std::size_t>(buffer_size / box.elements, 8);
    for (box.first_row = 0; box.first_row < rows; box.first_row += box.rows) {
      box.rows = fit_box(shape, 0, 2, box.first_row, std::min(most_rows, rows - box.first_row), box);
      visit(box, done * rows + box.first_row, rows);
    }
  }
}

}  // namespace

void read_elements(hid_t dataset, std::size_t first, std::size_t count, double* block) {
  std::vector<double> buffer;
  for_each_box(dataset, first, count, [&](const Box& box, std::size_t corner, std::size_t stride) {
    buffer.resize(box.rows * box.elements);
    hdf5::read_box(dataset, box.start, box.shape, buffer.data());
    for (std::size_t e = 0; e < box.elements; ++e) {
      double* const draws = block + corner + e * stride;
      for (std::size_t row = 0; row < box.rows; ++row) draws[row] = buffer[row * box.elements + e];
    }
  });
}

void write_elements(hid_t dataset, std::size_t first, std::size_t count, const double* block) {
  std::vector<double> buffer;
  for_each_box(dataset, first, count, [&](const Box& box, std::size_t corner, std::size_t stride) {
    buffer.resize(box.rows * box.elements);
    for (std::size_t e = 0; e < box.elements; ++e) {
      const double* const draws = block + corner + e * stride;
      for (std::size_t row = 0; row < box.rows; ++row) buffer[row * box.elements + e] = draws[row];
    }
    hdf5::write_box(dataset, box.start, box.shape, buffer.data());
  });
}

}  // namespace warpfrog
