#include "host/formats/netcdf/draws_dataset.hpp"

#include <algorithm>
#include <vector>

namespace warpfrog {
namespace {

constexpr std::size_t buffer_size = 1 << 16;  // numbers, which stay in the cache while they are transposed

// A box of a dataset, which HDF5 can select as one hyperslab.
struct Slab {
  std::vector<hsize_t> start;
  std::vector<hsize_t> shape;

  void set_rows(const DrawBox& box) {
    start[0] = box.chains.first;
    shape[0] = box.chains.count;
    start[1] = box.draws.first;
    shape[1] = box.draws.count;
  }

  // Takes the longest run of at most `count` elements from `first` that is a box, and gives its length.
  std::size_t set_elements(const std::vector<hsize_t>& whole, std::size_t first, std::size_t count) {
    std::size_t size = 1;
    bool is_whole = true;
    for (std::size_t d = whole.size(); d-- > 2; first /= whole[d]) {
      start[d] = first % whole[d];
      shape[d] = is_whole ? std::min<std::size_t>(count / size, whole[d] - start[d]) : 1;
      is_whole = is_whole && shape[d] == whole[d];
      size *= shape[d];
    }
    return size;
  }
};

// Cuts `box` into slabs, and calls `visit(slab, run, offset)` for each. `run` is the slab as a DrawBox, and
// `offset` is where it starts in an array that holds `box` with these strides.
template <class Visit>
void for_each_slab(hid_t dataset, const DrawBox& box, const DrawStrides& strides, Visit visit) {
  const std::vector<hsize_t> shape = hdf5::shape_of(dataset);
  Slab slab{shape, shape};
  for (IndexRange columns{box.columns.first}; columns.first < box.columns.end();
       columns.first += columns.count) {
    columns.count = slab.set_elements(shape, columns.first, box.columns.end() - columns.first);
    const std::size_t most_rows = std::max<std::size_t>(buffer_size / columns.count, 8);
    for_each_run({columns, box.chains, box.draws}, most_rows, [&](const DrawBox& run) {
      slab.set_rows(run);
      visit(slab, run,
            strides.at(columns.first - box.columns.first, run.chains.first - box.chains.first,
                       run.draws.first - box.draws.first));
    });
  }
}

DrawBox all_draws(hid_t dataset, std::size_t first, std::size_t count) {
  const std::vector<hsize_t> shape = hdf5::shape_of(dataset);
  return {{first, count}, {0, shape[0]}, {0, shape[1]}};
}

}  // namespace

void read_draws(hid_t dataset, const DrawBox& box, double* out, const DrawStrides& strides) {
  std::vector<double> buffer;
  for_each_slab(dataset, box, strides, [&](const Slab& slab, const DrawBox& run, std::size_t corner) {
    buffer.resize(run.size());
    hdf5::read_box(dataset, slab.start, slab.shape, buffer.data());
    copy_box(run, buffer.data(), run.by_row(), out + corner, strides);
  });
}

void read_elements(hid_t dataset, std::size_t first, std::size_t count, double* block) {
  const DrawBox box = all_draws(dataset, first, count);
  read_draws(dataset, box, block, box.by_column());
}

void write_elements(hid_t dataset, std::size_t first, std::size_t count, const double* block) {
  const DrawBox box = all_draws(dataset, first, count);
  std::vector<double> buffer;
  for_each_slab(dataset, box, box.by_column(), [&](const Slab& slab, const DrawBox& run, std::size_t corner) {
    buffer.resize(run.size());
    copy_box(run, block + corner, box.by_column(), buffer.data(), run.by_row());
    hdf5::write_box(dataset, slab.start, slab.shape, buffer.data());
  });
}

void write_table(hid_t dataset, const DrawTable& table) {
  const std::vector<hsize_t> shape = hdf5::shape_of(dataset);
  Slab slab{std::vector<hsize_t>(shape.size()), shape};
  table.for_each_part([&](const DrawBox& box, const double* rows) {
    slab.set_rows(box);
    hdf5::write_box(dataset, slab.start, slab.shape, rows);
  });
}

}  // namespace warpfrog
