// A NetCDF file as plain groups, arrays and attributes, which is how xarray sees one. Nothing here knows what
// a fit holds, so a fit in Python has whatever its file has. _core.pyi gives the types.
#pragma once

#include <nanobind/nanobind.h>

#include <filesystem>
#include <string>

namespace warpfrog::python {

// Reads a file that warpfrog wrote. Large arrays are mapped, copy-on-write, if the fit is in memory. A file
// on disk is mapped only if it is too large to read, because truncating a mapped file would end the process.
nanobind::tuple read_file(const std::filesystem::path& path);

// In a group, coordinates come before the variables that use them. They are texts, or consecutive int32.
void write_file(const std::filesystem::path& path, const nanobind::dict& attributes,
                const nanobind::dict& groups, double bytes);

// Messages and files may hold text that is not UTF-8.
inline nanobind::str decoded(const std::string& text) {
  return nanobind::steal<nanobind::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

template <class Texts>
nanobind::list each_decoded(const Texts& texts) {
  nanobind::list list;
  for (const std::string& text : texts) list.append(decoded(text));
  return list;
}

}  // namespace warpfrog::python
