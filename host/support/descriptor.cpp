#include "host/support/descriptor.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace warpfrog {

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::string Descriptor::read(std::size_t most) const {
  std::string bytes(most, '\0');
  std::size_t size = 0;
  while (size < most) {
    const ssize_t count = pread(number_, bytes.data() + size, most - size, static_cast<off_t>(size));
    if (count <= 0) break;
    size += count;
  }
  bytes.resize(size);
  return bytes;
}

MemoryFile::MemoryFile(std::string_view contents) : Descriptor(memfd_create("warpfrog-kernel", MFD_CLOEXEC)) {
  const auto fail = [] {
    throw std::system_error(errno, std::generic_category(), "cannot make a file in memory for a kernel");
  };
  if (number() < 0) fail();
  while (!contents.empty()) {
    const ssize_t count = write(number(), contents.data(), contents.size());
    if (count < 0) fail();
    contents.remove_prefix(count);
  }
}

}  // namespace warpfrog
