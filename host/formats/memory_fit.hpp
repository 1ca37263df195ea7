// A NetCDF file that lies in memory, for callers that hold their fits there. While it lasts, its name serves
// as a path wherever this process reads or writes a fit.
#pragma once

#include <cmath>
#include <filesystem>
#include <memory>
#include <string>

#include "host/support/descriptor.hpp"

namespace warpfrog {

class MemoryFit : public std::enable_shared_from_this<MemoryFit> {
 public:
  // It is empty at first.
  explicit MemoryFit(const std::string& name);
  ~MemoryFit();

  // "<name>", with a number added while another has that name.
  const std::filesystem::path& path() const { return path_; }

 private:
  MemoryFile file_;
  std::filesystem::path path_;
};

bool is_in_memory(const std::filesystem::path& path);

// What the system must open to read or write `path`. For a file on a disk, that is `path` itself.
std::filesystem::path location_of(const std::filesystem::path& path);

// To be called before `bytes` are written to `path`. A MemoryFit that would take too much of the memory, or
// of `limit`, goes to the disk, as draws do. It has no name there either.
void make_room_in(const std::filesystem::path& path, double bytes, double limit = HUGE_VAL);

// Either fit may be in memory. A copy of a file on a disk is no easier to read than that file.
void copy_fit(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace warpfrog
