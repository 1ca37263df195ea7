// HDF5 keeps strings and the links to dimensions in global heaps, which have no checksum. The library loops
// for ever on a heap that has been partly zeroed, so a file without a checksum has its heaps checked first.
#pragma once

#include <cstdint>

namespace warpfrog {

// Whether HDF5 can step through every global heap in the first `bytes` of the open file.
bool has_sound_heaps(int descriptor, std::uint64_t bytes);

}  // namespace warpfrog
