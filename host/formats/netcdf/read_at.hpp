#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <system_error>

namespace warpfrog {

// Returns the number of bytes read, which is short only at the end of the file. Throws std::system_error.
inline std::size_t read_at(int descriptor, std::uint64_t offset, void* into, std::size_t bytes) {
  std::size_t done = 0;
  for (ssize_t count = 1; count > 0 && done < bytes; done += count) {
    count =
        pread(descriptor, static_cast<char*>(into) + done, bytes - done, static_cast<off_t>(offset + done));
    if (count < 0) throw std::system_error(errno, std::generic_category());
  }
  return done;
}

}  // namespace warpfrog
