#pragma once

#include <span>

namespace warpfrog {

// Returns the number of elements of a value that is about to be made. Throws FatalError if they exceed the
// limit, or do not fit in memory.
int claim_elements(std::span<const int> dims);

}  // namespace warpfrog
