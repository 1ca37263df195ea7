#include "host/formats/netcdf/hdf5.hpp"

#include <algorithm>
#include <string_view>

#include "host/formats/memory_fit.hpp"
#include "host/formats/netcdf/checksum.hpp"

namespace warpfrog::hdf5 {
namespace {

// netCDF-C lists members in the order of their creation, and refuses to change a file that lacks it.
constexpr unsigned creation_order = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED;

Handle file_access(const std::string& path) {
  // HDF5's exit handler crashes on a file that could not be closed, as on a full disk.
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  // The default driver, sec2, resolves links, which fails for a file that has no name.
  checked(is_in_memory(path) ? H5Pset_fapl_stdio(access) : H5Pset_fapl_sec2(access));
  // Fits are replaced whole, never changed, and locks fail on many cluster file systems.
  checked(H5Pset_file_locking(access, false, true));
  checked(H5Pset_alignment(access, aligned_from, 64));
  // Variables are read a few elements at a time, across all draws. Reading ahead would fetch the elements in
  // between, so it is off. The cache is large so that ArviZ's compressed chunks are not unpacked for each
  // read.
  checked(H5Pset_sieve_buf_size(access, 0));
  checked(H5Pset_cache(access, 0, 10007, std::size_t{128} << 20, 1));
  return access;
}

Handle creation_properties(hid_t kind) {
  Handle properties(H5Pcreate(kind));
  checked(H5Pset_attr_creation_order(properties, creation_order));
  checked(H5Pset_obj_track_times(properties, false));
  if (kind != H5P_DATASET_CREATE) checked(H5Pset_link_creation_order(properties, creation_order));
  return properties;
}

Handle dataspace(std::span<const hsize_t> shape, const hsize_t* limits = nullptr) {
  return Handle(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), limits));
}

Handle select_box(hid_t dataset, std::span<const hsize_t> start, std::span<const hsize_t> shape) {
  Handle space(H5Dget_space(dataset));
  checked(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, shape.data(), nullptr));
  return space;
}

void write_attribute(hid_t object, const char* name, hid_t type, std::span<const hsize_t> shape,
                     const void* data) {
  const Handle attribute(H5Acreate2(object, name, type, dataspace(shape), H5P_DEFAULT, H5P_DEFAULT));
  checked(H5Awrite(attribute, type, data));
}

std::optional<Handle> single_attribute(hid_t object, const char* name) {
  if (!checked(H5Aexists(object, name))) return std::nullopt;
  Handle attribute(H5Aopen(object, name, H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) != 1) return std::nullopt;
  return attribute;
}

// h5netcdf writes strings of variable length, and netCDF-C writes attributes of fixed length.
template <class Read>
std::vector<std::string> read_any_strings(hid_t type, std::size_t count, Read read) {
  std::vector<std::string> strings;
  if (H5Tget_class(type) != H5T_STRING) return strings;
  if (checked(H5Tis_variable_str(type))) {
    std::vector<char*> pointers(count);
    checked(read(pointers.data()));
    for (char* pointer : pointers) {
      strings.emplace_back(pointer ? pointer : "");
      H5free_memory(pointer);
    }
  } else {
    const std::size_t width = H5Tget_size(type);
    std::string padded(count * width, '\0');
    checked(read(padded.data()));
    for (std::size_t i = 0; i < count; ++i) strings.emplace_back(padded.substr(i * width, width).c_str());
  }
  return strings;
}

}  // namespace

void fail() {
  std::string cause;
  const auto keep_innermost = [](unsigned depth, const H5E_error2_t* error, void* kept) {
    if (depth == 0 && error->desc) *static_cast<std::string*>(kept) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
  // A failed system call comes with a dump of its arguments, of which only the system's message helps.
  constexpr std::string_view marker = "error message = '";
  if (const std::size_t at = cause.find(marker); at != std::string::npos) {
    cause.erase(0, at + marker.size());
    cause = cause.substr(0, cause.find('\''));
  }
  throw Error(cause);
}

void Handle::close() {
  // HDF5 would put off the closing until the last member had gone, and then cut off the checksum.
  if (checked(H5Fget_obj_count(id_, H5F_OBJ_ALL)) > 1)
    throw std::logic_error("an HDF5 file was closed before its members");
  std::string path(checked(H5Fget_name(id_, nullptr, 0)), '\0');
  checked(H5Fget_name(id_, path.data(), path.size() + 1));
  checked(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID)));
  append_checksum(path);
}

Handle create_file(const std::string& path) {
  const Handle access = file_access(path);
  checked(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
  return Handle(
      H5Fcreate(location_of(path).c_str(), H5F_ACC_TRUNC, creation_properties(H5P_FILE_CREATE), access));
}

Handle open_file(const std::string& path) {
  const Handle access = file_access(path);
  // Opening reads only the superblock and the root's header, which have checksums of their own.
  Handle file(H5Fopen(location_of(path).c_str(), H5F_ACC_RDONLY, access));
  if (is_in_memory(path)) return file;
  haddr_t end = 0;
  void* descriptor = nullptr;
  checked(H5Fget_eoa(file, &end));
  checked(H5Fget_vfd_handle(file, access, &descriptor));
  require_undamaged(*static_cast<const int*>(descriptor), end);
  return file;
}

Handle open_file_to_extend(const std::string& path) {
  const Handle access = file_access(path);
  checked(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
  return Handle(H5Fopen(location_of(path).c_str(), H5F_ACC_RDWR, access));
}

Handle create_group(hid_t parent, const std::string& name) {
  return Handle(
      H5Gcreate2(parent, name.c_str(), H5P_DEFAULT, creation_properties(H5P_GROUP_CREATE), H5P_DEFAULT));
}

Handle open(hid_t parent, const std::string& name) {
  return Handle(H5Oopen(parent, name.c_str(), H5P_DEFAULT));
}

bool has_member(hid_t group, const std::string& name) {
  return checked(H5Lexists(group, name.c_str(), H5P_DEFAULT)) > 0;
}

std::vector<std::string> member_names(hid_t group) {
  unsigned order = 0;
  checked(H5Pget_link_creation_order(Handle(H5Gget_create_plist(group)), &order));
  std::vector<std::string> names;
  const auto collect = [](hid_t, const char* name, const H5L_info_t*, void* collected) {
    static_cast<std::vector<std::string>*>(collected)->emplace_back(name);
    return 0;
  };
  checked(
      H5Literate(group, order ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names));
  return names;
}

std::vector<std::string> attribute_names(hid_t object) {
  std::vector<std::string> names;
  const auto collect = [](hid_t, const char* name, const H5A_info_t*, void* collected) {
    static_cast<std::vector<std::string>*>(collected)->emplace_back(name);
    return 0;
  };
  checked(H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names));
  return names;
}

Handle create_dataset(hid_t group, const std::string& name, hid_t type, std::span<const hsize_t> shape) {
  const Handle properties = creation_properties(H5P_DATASET_CREATE);
  std::vector<hsize_t> limits(shape.begin(), shape.end());
  // In NetCDF only an unlimited dimension can be empty, and in HDF5 only a chunked dataset can have one.
  if (std::ranges::count(shape, 0) > 0) {
    std::replace(limits.begin(), limits.end(), hsize_t{0}, H5S_UNLIMITED);
    const std::vector<hsize_t> chunk(shape.size(), 1);
    checked(H5Pset_chunk(properties, static_cast<int>(chunk.size()), chunk.data()));
  }
  return Handle(H5Dcreate2(group, name.c_str(), type, dataspace(shape, limits.data()), H5P_DEFAULT,
                           properties, H5P_DEFAULT));
}

std::vector<hsize_t> shape_of(hid_t dataset) {
  const Handle space(H5Dget_space(dataset));
  std::vector<hsize_t> shape(checked(H5Sget_simple_extent_ndims(space)));
  checked(H5Sget_simple_extent_dims(space, shape.data(), nullptr));
  return shape;
}

void write_box(hid_t dataset, std::span<const hsize_t> start, std::span<const hsize_t> shape,
               const double* values) {
  checked(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, dataspace(shape), select_box(dataset, start, shape),
                   H5P_DEFAULT, values));
}

void read_box(hid_t dataset, std::span<const hsize_t> start, std::span<const hsize_t> shape, double* values) {
  checked(H5Dread(dataset, H5T_NATIVE_DOUBLE, dataspace(shape), select_box(dataset, start, shape),
                  H5P_DEFAULT, values));
}

void write_all(hid_t dataset, hid_t type, const void* values) {
  checked(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
}

void read_all(hid_t dataset, hid_t type, void* values) {
  checked(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
}

Handle string_type() {
  Handle type(H5Tcopy(H5T_C_S1));
  checked(H5Tset_size(type, H5T_VARIABLE));
  checked(H5Tset_cset(type, H5T_CSET_UTF8));
  return type;
}

void write_strings(hid_t dataset, std::span<const std::string> strings) {
  std::vector<const char*> pointers;
  for (const std::string& string : strings) pointers.push_back(string.c_str());
  write_all(dataset, string_type(), static_cast<const void*>(pointers.data()));
}

std::vector<std::string> read_strings(hid_t dataset) {
  const Handle type(H5Dget_type(dataset));
  const hssize_t count = checked(H5Sget_simple_extent_npoints(Handle(H5Dget_space(dataset))));
  return read_any_strings(
      type, count, [&](void* into) { return H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, into); });
}

void set_attribute(hid_t object, const char* name, const std::string& text) {
  const char* characters = text.c_str();
  write_attribute(object, name, string_type(), {}, static_cast<const void*>(&characters));
}

void set_attribute(hid_t object, const char* name, std::int64_t number) {
  write_attribute(object, name, H5T_NATIVE_INT64, {}, &number);
}

void set_attribute(hid_t object, const char* name, double number) {
  write_attribute(object, name, H5T_NATIVE_DOUBLE, {}, &number);
}

void set_int32_attribute(hid_t object, const char* name, std::span<const hsize_t> shape, const int* numbers) {
  write_attribute(object, name, H5T_NATIVE_INT, shape, numbers);
}

void set_bytes_attribute(hid_t object, const char* name, const std::string& bytes) {
  const hsize_t size = bytes.size();
  write_attribute(object, name, H5T_NATIVE_UINT8, {&size, 1}, bytes.data());
}

std::string bytes_attribute(hid_t object, const char* name) {
  if (!checked(H5Aexists(object, name))) return {};
  const Handle attribute(H5Aopen(object, name, H5P_DEFAULT));
  std::string bytes(checked(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute)))), '\0');
  checked(H5Aread(attribute, H5T_NATIVE_UINT8, bytes.data()));
  return bytes;
}

std::optional<std::string> text_attribute(hid_t object, const char* name) {
  const std::optional<Handle> attribute = single_attribute(object, name);
  if (!attribute) return std::nullopt;
  const Handle type(H5Aget_type(*attribute));
  const auto strings = read_any_strings(type, 1, [&](void* into) { return H5Aread(*attribute, type, into); });
  return strings.empty() ? std::nullopt : std::optional(strings.front());
}

std::optional<double> number_attribute(hid_t object, const char* name) {
  const std::optional<Handle> attribute = single_attribute(object, name);
  double number = 0;
  if (!attribute || H5Aread(*attribute, H5T_NATIVE_DOUBLE, &number) < 0) return std::nullopt;
  return number;
}

}  // namespace warpfrog::hdf5
