#include "host/python/netcdf.hpp"

#include <fcntl.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <map>
#include <set>
#include <system_error>

#include "host/formats/memory_fit.hpp"
#include "host/formats/netcdf/netcdf_group.hpp"
#include "host/formats/netcdf/read_netcdf.hpp"
#include "host/python/job.hpp"

namespace warpfrog::python {
namespace {

namespace fs = std::filesystem;
namespace nb = nanobind;

template <class Work>
auto without_gil(Work work) {
  const nb::gil_scoped_release released;
  return work();
}

nb::object numpy(const char* name) { return nb::module_::import_("numpy").attr(name); }

// Fits hold float64, int32, int8 and bool.
hid_t number_type(std::size_t bytes) {
  return bytes == 1   ? hdf5::type_of<std::int8_t>()
         : bytes == 4 ? hdf5::type_of<int>()
                      : hdf5::type_of<double>();
}

nb::dict read_attributes(hid_t object) {
  // These attributes only make an HDF5 file valid NetCDF, so Python does not see them.
  static const std::set<std::string> hidden = {"CLASS", "NAME", "DIMENSION_LIST", "REFERENCE_LIST", "dtype"};
  nb::dict attributes;
  for (const std::string& key : hdf5::attribute_names(object)) {
    if (key.starts_with('_') || hidden.contains(key)) continue;
    const char* const name = key.c_str();
    const hdf5::Handle type(H5Aget_type(hdf5::Handle(H5Aopen(object, name, H5P_DEFAULT))));
    if (H5Tget_class(type) == H5T_STRING) {
      if (const auto text = hdf5::text_attribute(object, name)) attributes[name] = decoded(*text);
    } else if (H5Tequal(type, H5T_NATIVE_UINT8) > 0) {
      const std::string bytes = hdf5::bytes_attribute(object, name);
      attributes[name] = numpy("frombuffer")(nb::bytearray(bytes.data(), bytes.size()), "uint8");
    } else if (const auto number = hdf5::number_attribute(object, name)) {
      attributes[name] = H5Tget_class(type) == H5T_INTEGER ? nb::cast(static_cast<std::int64_t>(*number))
                                                           : nb::cast(*number);
    }
  }
  return attributes;
}

void write_attributes(hid_t object, const nb::dict& attributes) {
  for (const auto [key, value] : attributes) {
    const char* const name = nb::cast<const char*>(key);
    if (hdf5::checked(H5Aexists(object, name)) > 0) continue;
    if (nb::bytes bytes; nb::try_cast(value, bytes)) {
      hdf5::set_bytes_attribute(object, name, {bytes.c_str(), bytes.size()});
    } else if (nb::isinstance<nb::str>(value)) {
      hdf5::set_attribute(object, name, nb::cast<std::string>(value));
    } else if (nb::isinstance<nb::float_>(value)) {
      hdf5::set_attribute(object, name, nb::cast<double>(value));
    } else {
      hdf5::set_attribute(object, name, nb::cast<std::int64_t>(value));
    }
  }
}

std::vector<int> dimension_ids(hid_t dataset) {
  if (hdf5::shape_of(dataset).empty()) return {};
  const char* const name = H5Aexists(dataset, "_Netcdf4Dimid") > 0 ? "_Netcdf4Dimid" : "_Netcdf4Coordinates";
  const hdf5::Handle attribute(H5Aopen(dataset, name, H5P_DEFAULT));
  std::vector<int> ids(hdf5::checked(H5Sget_simple_extent_npoints(hdf5::Handle(H5Aget_space(attribute)))));
  hdf5::checked(H5Aread(attribute, H5T_NATIVE_INT, ids.data()));
  return ids;
}

// Python's own mmap would hold a descriptor for as long as any array lives.
nb::object mapped(const fs::path& path) {
  const std::size_t size = fs::file_size(path);
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  void* const start =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file.number(), 0);
  if (start == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "cannot map a fit");
  using Mapping = std::shared_ptr<void>;
  const nb::capsule owner(new Mapping(start, [size](void* bytes) { munmap(bytes, size); }),
                          [](void* kept) noexcept { delete static_cast<Mapping*>(kept); });
  return nb::cast(nb::ndarray<nb::numpy, std::uint8_t>(start, {size}, owner));
}

// `mapping` holds the whole file, or is None.
nb::object read_values(hid_t dataset, const nb::object& mapping) {
  const hdf5::Handle type(H5Dget_type(dataset));
  if (H5Tget_class(type) == H5T_STRING) return each_decoded(hdf5::read_strings(dataset));
  const bool is_real = H5Tget_class(type) != H5T_INTEGER || H5Tget_size(type) > sizeof(int);
  const std::size_t bytes = is_real ? 8 : H5Tget_size(type) > 1 ? 4 : 1;
  const char* const dtype = is_real                                            ? "float64"
                            : bytes == 4                                       ? "int32"
                            : hdf5::text_attribute(dataset, "dtype") == "bool" ? "bool"
                                                                               : "int8";
  if (!mapping.is_none() && H5Dget_storage_size(dataset) >= hdf5::aligned_from &&
      H5Tequal(type, number_type(bytes)) > 0) {
    const haddr_t offset = H5Dget_offset(dataset);
    if (offset != HADDR_UNDEF && offset % sizeof(double) == 0)
      return numpy("ndarray")(hdf5::shape_of(dataset), dtype, mapping, offset);
  }
  nb::object values = numpy("empty")(hdf5::shape_of(dataset), dtype);
  const auto array = nb::cast<nb::ndarray<>>(values);
  if (array.size() > 0) without_gil([&] { hdf5::read_all(dataset, number_type(bytes), array.data()); });
  return values;
}

// A dimension is written before its first use, so the first array that has its number is its coordinate.
nb::dict read_group(hid_t group, const nb::object& mapping) {
  nb::dict arrays;
  std::map<int, std::string> dimension_names;
  for (const std::string& name : hdf5::member_names(group)) {
    const hdf5::Handle dataset = hdf5::open(group, name);
    std::vector<std::string> dimensions;
    for (const int id : dimension_ids(dataset))
      dimensions.push_back(dimension_names.try_emplace(id, name).first->second);
    arrays[name.c_str()] =
        nb::make_tuple(dimensions, read_values(dataset, mapping), read_attributes(dataset));
  }
  return arrays;
}

void write_group(NetcdfGroup& group, const nb::dict& arrays) {
  std::map<std::string, const NetcdfGroup::Dimension*> known;
  for (const auto [key, entry] : arrays) {
    const auto name = nb::cast<std::string>(key);
    const auto names = nb::cast<std::vector<std::string>>(entry[0]);
    const nb::object values = entry[1];
    if (names == std::vector{name}) {
      const bool has_labels = nb::isinstance<nb::list>(values);
      const int origin = has_labels || nb::len(values) == 0 ? 0 : nb::cast<int>(values[0]);
      using Labels = std::vector<std::string>;
      known[name] = group.add_dimension(name, nb::len(values), origin,
                                        has_labels ? nb::cast<Labels>(values) : Labels());
      continue;
    }
    NetcdfGroup::Dimensions dimensions;
    for (const std::string& dimension : names) dimensions.push_back(known.at(dimension));
    const auto numbers = nb::cast<nb::ndarray<nb::ro, nb::c_contig>>(values, false);
    const hid_t type = number_type(numbers.itemsize());
    const hdf5::Handle dataset = group.add_variable(name, type, dimensions);
    if (numbers.dtype() == nb::dtype<bool>()) hdf5::set_attribute(dataset, "dtype", "bool");
    write_attributes(dataset, nb::cast<nb::dict>(entry[2]));
    if (numbers.size() > 0) without_gil([&] { hdf5::write_all(dataset, type, numbers.data()); });
  }
}

}  // namespace

nb::tuple read_file(const fs::path& path) {
  const auto turn = without_gil(turn_at_hdf5);
  const auto memory = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  const nb::object mapping =
      is_in_memory(path) || fs::file_size(path) > memory / 4 ? mapped(location_of(path)) : nb::none();
  nb::dict attributes, groups;
  blame_file(path, [&] {
    const hdf5::Handle root = hdf5::open(without_gil([&] { return hdf5::open_file(path); }), "/");
    attributes = read_attributes(root);
    for (const std::string& name : hdf5::member_names(root))
      groups[name.c_str()] = read_group(hdf5::open(root, name), mapping);
  });
  return nb::make_tuple(attributes, groups);
}

void write_file(const fs::path& path, const nb::dict& attributes, const nb::dict& groups, double bytes) {
  const auto turn = without_gil(turn_at_hdf5);
  make_room_in(path, bytes);
  hdf5::Handle file = hdf5::create_file(path);
  write_attributes(file, attributes);
  int next_dimension_id = 0;
  for (const auto [name, arrays] : groups) {
    NetcdfGroup group(file, nb::cast<std::string>(name), next_dimension_id);
    write_group(group, nb::cast<nb::dict>(arrays));
  }
  without_gil([&] { file.close(); });
}

}  // namespace warpfrog::python
