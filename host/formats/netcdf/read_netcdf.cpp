#include "host/formats/netcdf/read_netcdf.hpp"

#include <fmt/core.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <set>
#include <system_error>

#include "host/formats/fit/fit.hpp"
#include "host/formats/netcdf/draws_dataset.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/support/available_memory.hpp"
#include "host/support/error.hpp"
#include "models/library/value.hpp"

namespace warpfrog {
namespace {

struct Dimension {
  std::string name;
  std::vector<std::string> labels;
};

std::string path_of(hid_t object) {
  std::string path(hdf5::checked(H5Iget_name(object, nullptr, 0)), '\0');
  H5Iget_name(object, path.data(), path.size() + 1);
  return path;
}

// Opens the dataset anew for each read, since an open dataset may keep 128 MB of chunks in its cache.
class StoredDraws final : public DrawSource {
 public:
  StoredDraws(std::filesystem::path path, hid_t dataset)
      : path_(std::move(path)), file_(H5Iget_file_id(dataset)), name_(path_of(dataset)) {}

  void read(const DrawBox& box, double* out, const DrawStrides& strides) const override {
    // Not every build of HDF5 is safe for threads.
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    blame_file(path_, [&] { read_draws(hdf5::open(file_, name_), box, out, strides); });
  }

 private:
  std::filesystem::path path_;
  hdf5::Handle file_;
  std::string name_;
};

// Makes labels from integer coordinates, such as years or the indexes that are left after a selection.
// Coordinates that merely count from 0 or 1, or that repeat, give no labels.
std::vector<std::string> whole_number_labels(hid_t scale, const std::string& name) {
  const std::vector<hsize_t> shape = hdf5::shape_of(scale);
  if (H5Tget_class(hdf5::Handle(H5Dget_type(scale))) != H5T_INTEGER || shape.size() != 1 || shape[0] == 0)
    return {};
  if (H5Dget_storage_size(scale) == 0) return {};
  std::vector<std::int64_t> numbers(shape[0]);
  hdf5::read_all(scale, H5T_NATIVE_INT64, numbers.data());
  bool counts = numbers[0] == 0 || numbers[0] == 1;
  for (std::size_t i = 0; counts && i < numbers.size(); ++i)
    counts = numbers[i] == numbers[0] + static_cast<std::int64_t>(i);
  if (counts || std::set(numbers.begin(), numbers.end()).size() < numbers.size()) return {};
  // ArviZ's own indexes start at 0.
  const bool is_foreign = !hdf5::number_attribute(hdf5::Handle(H5Iget_file_id(scale)), "warpfrog_format");
  const bool is_index = is_foreign && name.find("_dim_") != std::string::npos;
  std::vector<std::string> labels;
  for (const std::int64_t number : numbers)
    labels.push_back(std::to_string(is_index && number < INT64_MAX ? number + 1 : number));
  return labels;
}

Dimension dimension_of(hid_t dataset, unsigned index) {
  hid_t scale = H5I_INVALID_HID;
  const auto keep_first = [](hid_t, unsigned, hid_t found, void* kept) {
    *static_cast<hid_t*>(kept) = found;
    return H5Iinc_ref(found);
  };
  if (H5DSget_num_scales(dataset, index) <= 0) return {};
  hdf5::checked(H5DSiterate_scales(dataset, index, nullptr, keep_first, &scale));
  const hdf5::Handle handle(scale);
  const std::string path = path_of(handle);
  Dimension dimension{path.substr(path.rfind('/') + 1), hdf5::read_strings(handle)};
  if (dimension.labels.empty() && dimension.name != "chain" && dimension.name != "draw")
    dimension.labels = whole_number_labels(handle, dimension.name);
  for (std::string& label : dimension.labels) label = printable(label);
  return dimension;
}

Variable::Role role_of(hid_t dataset) {
  const std::optional<std::string> block = hdf5::text_attribute(dataset, "stan_block");
  for (const auto role : {Variable::Role::transformed_parameter, Variable::Role::generated_quantity}) {
    if (block == stan_block(role)) return role;
  }
  return Variable::Role::parameter;
}

}  // namespace

std::optional<StoredVariable> open_variable(hid_t group, const std::string& name) {
  if (!hdf5::has_member(group, name)) return std::nullopt;
  StoredVariable stored{hdf5::open(group, name)};
  const hid_t dataset = stored.dataset;
  if (H5Iget_type(dataset) != H5I_DATASET || H5DSis_scale(dataset) > 0) return std::nullopt;
  const std::vector<hsize_t> shape = hdf5::shape_of(dataset);
  std::vector<Dimension> dimensions;
  for (unsigned d = 0; d < shape.size(); ++d) dimensions.push_back(dimension_of(dataset, d));
  const bool varies = std::ranges::count(dimensions, "draw", &Dimension::name) > 0;
  if (varies) {
    if (shape.size() < 2 || dimensions[0].name != "chain" || dimensions[1].name != "draw") {
      throw UserError(fmt::format("the dimensions of {} do not start with chain and draw", excerpt(name)));
    }
    stored.chains = shape[0];
    stored.draws = shape[1];
  }
  stored.variable = {printable(hdf5::text_attribute(dataset, "stan_name").value_or(name)),
                     {},
                     role_of(dataset),
                     H5Tget_class(hdf5::Handle(H5Dget_type(dataset))) == H5T_INTEGER};
  for (std::size_t d = varies ? 2 : 0; d < shape.size(); ++d) {
    stored.variable.dims.push_back(static_cast<int>(shape[d]));
    stored.labels.push_back(dimensions[d].labels.size() == shape[d] ? dimensions[d].labels
                                                                    : Labels::value_type());
  }
  return stored;
}

std::optional<StoredVariable> open_variable(hid_t file, const std::string& group, const std::string& name) {
  if (!hdf5::has_member(file, group)) return std::nullopt;
  return open_variable(hdf5::open(file, group), name);
}

DrawTable stored_draws(const std::filesystem::path& path, const StoredVariable& stored) {
  // A block of elements is a strip across all rows, which reads well once it is a page wide.
  constexpr std::size_t page = 512;
  const DrawBox box{{0, static_cast<std::size_t>(element_count(stored.variable.dims))},
                    {0, stored.chains},
                    {0, stored.draws}};
  const std::size_t block = std::max(DrawTable::default_block, page * box.rows());
  return {std::make_shared<StoredDraws>(path, stored.dataset), box, affordable_numbers(block, 6)};
}

bool is_numeric(const StoredVariable& stored) {
  const H5T_class_t kind = H5Tget_class(hdf5::Handle(H5Dget_type(stored.dataset)));
  return kind == H5T_INTEGER || kind == H5T_FLOAT;
}

// If chains were cut from the fit, its ensembles are unknown, and all that remain count as one.
std::size_t stored_walkers(hid_t file, std::size_t chains) {
  const double walkers = hdf5::number_attribute(file, "walkers").value_or(0);
  if (!(walkers > 0)) return 0;
  const bool has_all = hdf5::number_attribute(file, "chains") == static_cast<double>(chains);
  return has_all ? static_cast<std::size_t>(walkers) : chains;
}

bool is_of_function(hid_t file) { return hdf5::text_attribute(file, "model_language") == "C++"; }

void blame_file(const std::filesystem::path& path, const std::function<void()>& read) {
  try {
    read();
  } catch (const UserError& error) {
    throw UserError(fmt::format("{}: {}", path.string(), error.what()));
  } catch (const std::system_error& error) {
    throw std::runtime_error(fmt::format("cannot read {}: {}", path.string(), error.what()));
  } catch (const hdf5::Error& error) {
    throw UserError(
        fmt::format("{} is damaged, or is not a NetCDF-4 file of draws: {}", path.string(), error.what()));
  }
}

hdf5::Handle open_netcdf(const std::filesystem::path& path) {
  hdf5::Handle file = hdf5::open_file(path);
  const double format = hdf5::number_attribute(file, "warpfrog_format").value_or(0);
  if (format > fit_format_version) {
    throw UserError(
        fmt::format("its format is version {}, and this warpfrog reads up to version {}. Use a newer one",
                    format, fit_format_version));
  }
  return file;
}

}  // namespace warpfrog
