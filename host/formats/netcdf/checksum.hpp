// A checksum of a whole HDF5 file, stored in 16 bytes after the end of the HDF5 data.
//
// HDF5's own checksums leave out contiguous arrays, large attributes and the heap of strings, and a damaged
// heap sends the library into an endless loop. So this checksum is verified before any of them is read.
//
// Readers ignore what follows the HDF5 data, and the library cuts it off when it closes a file that was open
// for writing. A file that another program has edited thus has no checksum, and never a stale one.
#pragma once

#include <cstdint>
#include <filesystem>

namespace warpfrog {

// For a file that HDF5 has closed. Throws std::system_error.
void append_checksum(const std::filesystem::path& path);

// Throws UserError if the open file has a checksum that its first `data_bytes` do not match, or has
// none and would hang HDF5.
void require_undamaged(int descriptor, std::uint64_t data_bytes);

}  // namespace warpfrog
