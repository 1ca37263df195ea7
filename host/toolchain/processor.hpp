#pragma once

#include <string>

namespace warpfrog::toolchain {

// Identifies what -march=native and the C library mean here, since unlike machines may share a kernel cache.
std::string machine_identity();

}  // namespace warpfrog::toolchain
