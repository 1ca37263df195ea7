// How much more memory this process can take before it is refused or killed.
#pragma once

#include <cstddef>
#include <string>

namespace warpfrog {

struct AvailableMemory {
  double bytes;
  const char* bound;  // names the limit that sets `bytes`, for messages
  double resident;    // what the process holds already
};

// Returns the least room that the machine, control groups and `ulimit` leave. `root` holds proc and sys.
AvailableMemory available_memory(const std::string& root = "");

// Returns `wanted`, or fewer if that many doubles exceed one of `shares` parts of the available memory.
std::size_t affordable_numbers(std::size_t wanted, int shares);

// Formats a size, as in "640 MiB" or "12.5 GiB".
std::string bytes_text(double bytes);

}  // namespace warpfrog
