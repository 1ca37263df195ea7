// Measures the peak rates of the caller's TBB arena, over all its threads, in a few hundredths of a second.
#pragma once

#include <cstddef>

namespace warpfrog {

// Returns double-precision multiply-adds per second.
double peak_multiply_adds();

// Returns bytes per second, while each thread rereads a buffer of this size from whichever cache holds it.
double peak_read_bytes(std::size_t bytes);

}  // namespace warpfrog
