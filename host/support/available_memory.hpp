// How much more memory this process can take before it is refused or killed.
#pragma once

#include <cstddef>
#include <string>

namespace warpfrog {

struct AvailableMemory {
  double bytes;
  const char* bound;  // what sets it, for messages
  double resident;    // what the process holds already
};

// The least that the machine, the control groups, `ulimit -v` and `ulimit -d` leave. `root` holds proc and
// sys.
AvailableMemory available_memory(const std::string& root = "");

// `wanted` doubles, or as many as fit in one of `shares` parts of the available memory.
std::size_t affordable_numbers(std::size_t wanted, int shares);

// "640 MB", "12.5 GB".
std::string bytes_text(double bytes);

}  // namespace warpfrog
