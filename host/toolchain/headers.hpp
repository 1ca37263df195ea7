#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace warpfrog {

// Both strings are followed by a NUL.
struct Header {
  std::string_view name;
  std::string_view text;
};

// All of kernels/, as it was when this binary was built.
std::span<const Header> embedded_headers();

// The embedded headers that `source` includes, directly or not, whatever its conditionals say.
std::vector<Header> included_headers(std::string_view source);

}  // namespace warpfrog
