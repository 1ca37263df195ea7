#pragma once

#include <string>

namespace warpfrog::toolchain {

// Differs between processors for which -march=native differs, since machines may share a home folder.
std::string processor_identity();

}  // namespace warpfrog::toolchain
