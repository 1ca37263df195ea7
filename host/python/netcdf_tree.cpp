#include "host/python/netcdf_tree.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <map>
#include <string_view>
#include <system_error>

#include "host/formats/memory_fit.hpp"
#include "host/formats/netcdf/netcdf_group.hpp"
#include "host/formats/netcdf/read_netcdf.hpp"
#include "host/support/huge_pages.hpp"

namespace warpfrog::python {
namespace {

namespace fs = std::filesystem;
using Type = NetcdfArray::Type;

hid_t number_type(Type type) {
  if (type == Type::float64) return hdf5::type_of<double>();
  return type == Type::int32 ? hdf5::type_of<int>() : hdf5::type_of<std::int8_t>();
}

Type type_of(hid_t dataset) {
  const hdf5::Handle type(H5Dget_type(dataset));
  if (H5Tget_class(type) == H5T_STRING) return Type::text;
  if (H5Tget_class(type) != H5T_INTEGER || H5Tget_size(type) > sizeof(int)) return Type::float64;
  if (H5Tget_size(type) > 1) return Type::int32;
  return hdf5::text_attribute(dataset, "dtype") == "bool" ? Type::boolean : Type::int8;
}

// Leaves out those that make HDF5 into NetCDF.
std::vector<std::string> attribute_names(hid_t object) {
  const auto collect = [](hid_t, const char* name, const H5A_info_t*, void* names) {
    constexpr std::array<std::string_view, 5> hidden = {"CLASS", "NAME", "DIMENSION_LIST", "REFERENCE_LIST",
                                                        "dtype"};
    if (name[0] != '_' && std::ranges::count(hidden, name) == 0)
      static_cast<std::vector<std::string>*>(names)->emplace_back(name);
    return 0;
  };
  std::vector<std::string> names;
  hdf5::checked(H5Aiterate2(object, H5_INDEX_CRT_ORDER, H5_ITER_INC, nullptr, collect, &names));
  return names;
}

Attributes read_attributes(hid_t object) {
  Attributes attributes;
  for (const std::string& name : attribute_names(object)) {
    const hdf5::Handle attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT));
    const hdf5::Handle type(H5Aget_type(attribute));
    const H5T_class_t kind = H5Tget_class(type);
    if (kind == H5T_STRING) {
      if (auto text = hdf5::text_attribute(object, name.c_str())) attributes.emplace_back(name, *text);
    } else if (H5Tequal(type, H5T_NATIVE_UINT8) > 0) {
      const std::string bytes = hdf5::bytes_attribute(object, name.c_str());
      attributes.emplace_back(name, Bytes(bytes.begin(), bytes.end()));
    } else if (const auto number = hdf5::number_attribute(object, name.c_str())) {
      attributes.emplace_back(name, *number);
      if (kind == H5T_INTEGER) attributes.back().second = static_cast<std::int64_t>(*number);
    }
  }
  return attributes;
}

void write_attribute(hid_t object, const char* name, const auto& value) {
  hdf5::set_attribute(object, name, value);
}
void write_attribute(hid_t object, const char* name, const Bytes& bytes) {
  hdf5::set_bytes_attribute(object, name, {bytes.begin(), bytes.end()});
}

void write_attributes(hid_t object, const Attributes& attributes) {
  for (const auto& attribute : attributes) {
    const char* const name = attribute.first.c_str();
    if (hdf5::checked(H5Aexists(object, name)) > 0) continue;
    std::visit([&](const auto& value) { write_attribute(object, name, value); }, attribute.second);
  }
}

std::vector<int> dimension_ids(hid_t dataset, std::size_t rank) {
  std::vector<int> ids(rank);
  if (rank == 0) return ids;
  const char* const name = H5Aexists(dataset, "_Netcdf4Dimid") > 0 ? "_Netcdf4Dimid" : "_Netcdf4Coordinates";
  const hdf5::Handle attribute(H5Aopen(dataset, name, H5P_DEFAULT));
  ids.resize(hdf5::checked(H5Sget_simple_extent_npoints(hdf5::Handle(H5Aget_space(attribute)))));
  hdf5::checked(H5Aread(attribute, H5T_NATIVE_INT, ids.data()));
  return ids;
}

std::shared_ptr<char> map_file(const fs::path& path) {
  const std::size_t size = fs::file_size(path);
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  void* const start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file, 0);
  const int error = errno;
  close(file);
  if (start == MAP_FAILED)
    throw std::system_error(error, std::generic_category(), "cannot map " + path.string());
  return {static_cast<char*>(start), [size](char* mapped) { munmap(mapped, size); }};
}

class TreeReader {
 public:
  TreeReader(fs::path path, bool may_map) : path_(std::move(path)), may_map_(may_map) {}

  NetcdfTree read() {
    const hdf5::Handle file = hdf5::open_file(path_);
    const hdf5::Handle root = hdf5::open(file, "/");
    NetcdfTree tree{read_attributes(root)};
    for (const std::string& name : hdf5::member_names(root))
      tree.groups.push_back({name, read_group(hdf5::open(root, name))});
    return tree;
  }

 private:
  // A dimension is written before its first use, so the first array that has its number is its coordinate.
  std::vector<NetcdfArray> read_group(hid_t group) {
    std::vector<NetcdfArray> arrays;
    std::map<int, std::string> dimension_names;
    for (const std::string& name : hdf5::member_names(group)) {
      const hdf5::Handle dataset = hdf5::open(group, name);
      const std::vector<hsize_t> shape = hdf5::shape_of(dataset);
      NetcdfArray array{name, {}, {shape.begin(), shape.end()}, type_of(dataset)};
      for (const int id : dimension_ids(dataset, shape.size()))
        array.dimensions.push_back(dimension_names.try_emplace(id, name).first->second);
      if (array.type == Type::text) {
        array.texts = hdf5::read_strings(dataset);
      } else {
        array.numbers = read_numbers(dataset, number_type(array.type), shape);
      }
      array.attributes = read_attributes(dataset);
      arrays.push_back(std::move(array));
    }
    return arrays;
  }

  std::shared_ptr<void> read_numbers(hid_t dataset, hid_t type, const std::vector<hsize_t>& shape) {
    std::size_t bytes = H5Tget_size(type);
    for (const hsize_t size : shape) bytes *= size;
    if (may_map_ && bytes >= hdf5::aligned_from && H5Tequal(hdf5::Handle(H5Dget_type(dataset)), type) > 0) {
      const haddr_t offset = H5Dget_offset(dataset);
      if (offset != HADDR_UNDEF && offset % sizeof(double) == 0) {
        if (!mapping_) mapping_ = map_file(location_of(path_));
        return {mapping_, mapping_.get() + offset};
      }
    }
    std::shared_ptr<void> numbers(new double[bytes / sizeof(double) + 1], std::default_delete<double[]>());
    prefer_huge_pages(numbers.get(), bytes);
    if (bytes > 0) hdf5::read_all(dataset, type, numbers.get());
    return numbers;
  }

  fs::path path_;
  bool may_map_;
  std::shared_ptr<char> mapping_;
};

void write_group(NetcdfGroup& group, const std::vector<NetcdfArray>& arrays) {
  std::map<std::string, const NetcdfGroup::Dimension*> known;
  for (const NetcdfArray& array : arrays) {
    const bool is_empty = std::ranges::count(array.shape, 0) > 0;
    if (array.dimensions == std::vector{array.name}) {
      const int origin =
          array.type == Type::int32 && !is_empty ? *static_cast<const int*>(array.numbers.get()) : 0;
      known[array.name] = group.add_dimension(array.name, array.shape[0], origin, array.texts);
      continue;
    }
    NetcdfGroup::Dimensions dimensions;
    for (const std::string& name : array.dimensions) dimensions.push_back(known.at(name));
    const hdf5::Handle dataset = group.add_variable(array.name, number_type(array.type), dimensions);
    if (array.type == Type::boolean) hdf5::set_attribute(dataset, "dtype", "bool");
    write_attributes(dataset, array.attributes);
    if (!is_empty) hdf5::write_all(dataset, number_type(array.type), array.numbers.get());
  }
}

}  // namespace

NetcdfTree read_tree(const fs::path& path) {
  const auto memory = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  NetcdfTree tree;
  blame_file(path,
             [&] { tree = TreeReader(path, is_in_memory(path) || fs::file_size(path) > memory / 4).read(); });
  return tree;
}

void write_tree(const fs::path& path, const NetcdfTree& tree) {
  hdf5::Handle file = hdf5::create_file(path);
  write_attributes(file, tree.attributes);
  int next_dimension_id = 0;
  for (const NetcdfTree::Group& given : tree.groups) {
    NetcdfGroup group(file, given.name, next_dimension_id);
    write_group(group, given.arrays);
  }
  file.close();
}

}  // namespace warpfrog::python
