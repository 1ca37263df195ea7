#include "host/formats/netcdf/string_heaps.hpp"

#include <endian.h>

#include <string>
#include <string_view>

#include "host/formats/netcdf/read_at.hpp"

namespace warpfrog {
namespace {

// See "Global Heap" in HDF5's File Format Specification. A heap starts with its signature, its version and
// three reserved bytes. No index lists the heaps, so they are found by these eight bytes.
constexpr std::string_view signature("GCOL\1\0\0\0", 8);

// A heap and each object in it start with such a header. Objects are padded to eight bytes.
struct Header {
  std::uint64_t kind;  // an object has its index in the low 16 bits, and index 0 is the free space
  std::uint64_t size;  // includes the header for a heap and for free space, but not for an object
};

bool is_sound(int descriptor, std::uint64_t start, std::uint64_t file_bytes) {
  const auto header_at = [&](std::uint64_t offset) {
    Header header{};
    read_at(descriptor, offset, &header, sizeof header);
    return Header{le64toh(header.kind), le64toh(header.size)};
  };
  const std::uint64_t size = header_at(start).size;
  // HDF5 itself refuses to read past the end, and this may be the remnant of a heap that it has dropped.
  if (size > file_bytes - start) return true;
  for (std::uint64_t at = sizeof(Header); at + sizeof(Header) <= size;) {
    const Header object = header_at(start + at);
    const bool is_free = (object.kind & 0xFFFF) == 0;
    if (object.size > size - at || (is_free && object.size == 0)) return false;
    at += is_free ? object.size : sizeof(Header) + (object.size + 7) / 8 * 8;
  }
  return true;
}

}  // namespace

bool has_sound_heaps(int descriptor, std::uint64_t bytes) {
  constexpr std::size_t step = 64 << 10;
  std::string block(step + signature.size() - 1, '\0');  // so that no signature falls between two blocks
  for (std::uint64_t first = 0; first < bytes; first += step) {
    const std::string_view text(block.data(), read_at(descriptor, first, block.data(), block.size()));
    for (std::size_t at = 0; (at = text.find(signature, at)) != std::string_view::npos; ++at) {
      if (first + at < bytes && !is_sound(descriptor, first + at, bytes)) return false;
    }
  }
  return true;
}

}  // namespace warpfrog
