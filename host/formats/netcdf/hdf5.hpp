// The part of HDF5 that NetCDF-4 needs, with handles that close themselves.
#pragma once

#include <hdf5.h>

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace warpfrog::hdf5 {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws the innermost cause on HDF5's error stack.
[[noreturn]] void fail();

template <class Status>
Status checked(Status status) {
  if (status < 0) fail();
  return status;
}

class Handle {
 public:
  explicit Handle(hid_t id) : id_(checked(id)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle& operator=(Handle&&) = delete;
  ~Handle() {
    if (id_ != H5I_INVALID_HID) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }

  // Completes a file that was open for writing, and appends its checksum. Its members must be closed first.
  void close();

 private:
  hid_t id_;
};

// In a new file, arrays of this many bytes or more start on a cache line, so that they can be mapped.
inline constexpr std::size_t aligned_from = std::size_t{64} << 10;

Handle create_file(const std::string& path);
// Throws UserError if the file is found to be damaged.
Handle open_file(const std::string& path);
Handle open_file_to_extend(const std::string& path);
Handle create_group(hid_t parent, const std::string& name);
Handle open(hid_t parent, const std::string& name);
bool has_member(hid_t group, const std::string& name);

// In the order of their creation where the file knows it, and otherwise by name.
std::vector<std::string> member_names(hid_t group);
std::vector<std::string> attribute_names(hid_t object);

// An empty `shape` makes a scalar.
Handle create_dataset(hid_t group, const std::string& name, hid_t type, std::span<const hsize_t> shape);
std::vector<hsize_t> shape_of(hid_t dataset);

// The HDF5 type of a number in memory. HDF5 converts between it and the type that a dataset has.
template <class Number>
hid_t type_of() {
  if constexpr (std::is_same_v<Number, double>) {
    return H5T_NATIVE_DOUBLE;
  } else if constexpr (std::is_same_v<Number, int>) {
    return H5T_NATIVE_INT;
  } else {
    static_assert(sizeof(Number) == 1);
    return H5T_NATIVE_INT8;
  }
}

void write_all(hid_t dataset, hid_t type, const void* values);
void read_all(hid_t dataset, hid_t type, void* values);

// These two move the box of a dataset that has the given corner and shape. `values` has no gaps.
void write_box(hid_t dataset, std::span<const hsize_t> start, std::span<const hsize_t> shape,
               const double* values);
void read_box(hid_t dataset, std::span<const hsize_t> start, std::span<const hsize_t> shape, double* values);

Handle string_type();
void write_strings(hid_t dataset, std::span<const std::string> strings);
// Returns nothing if the dataset does not hold strings.
std::vector<std::string> read_strings(hid_t dataset);

void set_attribute(hid_t object, const char* name, const std::string& text);
void set_attribute(hid_t object, const char* name, std::int64_t number);
void set_attribute(hid_t object, const char* name, double number);
void set_int32_attribute(hid_t object, const char* name, std::span<const hsize_t> shape, const int* numbers);
void set_bytes_attribute(hid_t object, const char* name, const std::string& bytes);
// These three return an empty result if the object has no such attribute.
std::string bytes_attribute(hid_t object, const char* name);
std::optional<std::string> text_attribute(hid_t object, const char* name);
std::optional<double> number_attribute(hid_t object, const char* name);

}  // namespace warpfrog::hdf5
