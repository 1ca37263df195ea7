// What all threads of the caller's TBB arena can do in a second, measured in a few hundredths of one.
#pragma once

#include <cstddef>

namespace warpfrog {

// In double precision.
double peak_multiply_adds();

// Where each thread reads a buffer of this size again and again, from whichever cache holds it.
double peak_read_bytes(std::size_t bytes);

}  // namespace warpfrog
