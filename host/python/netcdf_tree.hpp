// A NetCDF file as plain groups, arrays and attributes, which is how xarray sees one. Nothing here knows what
// a fit holds, so a fit in Python has whatever its file has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace warpfrog::python {

using Bytes = std::vector<std::uint8_t>;
using Attribute = std::variant<std::int64_t, double, std::string, Bytes>;
using Attributes = std::vector<std::pair<std::string, Attribute>>;

struct NetcdfArray {
  enum class Type { float64, int32, int8, boolean, text };

  std::string name;
  std::vector<std::string> dimensions;  // a coordinate has only its own name
  std::vector<std::size_t> shape;
  Type type = Type::float64;
  std::shared_ptr<void> numbers;  // dense, with the last index running fastest
  std::vector<std::string> texts;
  Attributes attributes;
};

struct NetcdfTree {
  struct Group {
    std::string name;
    std::vector<NetcdfArray> arrays;
  };

  Attributes attributes;
  std::vector<Group> groups;
};

// Reads a file that warpfrog wrote. Large arrays are mapped, copy-on-write, if the fit is in memory. A file
// that others can reach is mapped only if it is too large to read, since cutting it short would then end the
// process.
NetcdfTree read_tree(const std::filesystem::path& path);

// In a group, coordinates come before the variables that use them. They are texts, or consecutive int32.
void write_tree(const std::filesystem::path& path, const NetcdfTree& tree);

}  // namespace warpfrog::python
