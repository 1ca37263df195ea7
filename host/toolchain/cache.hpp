// Compiled kernels, kept between runs. No fault of the cache fails a run: it only costs a compilation.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "host/toolchain/headers.hpp"

namespace warpfrog::toolchain {

// Everything that decides what a compiler produces.
struct Recipe {
  std::string_view source;
  std::span<const Header> headers;
  std::span<const std::string> flags;
  std::string compiler;
  std::string target;
};

// $XDG_CACHE_HOME/warpfrog, or else ~/.cache/warpfrog. Empty if neither variable is set.
std::filesystem::path cache_folder();

// Returns this user's intact entry for `recipe`, or else calls `compile` and keeps the result unless it is
// empty. Callers get the bytes that were checked, so a later change to the entry cannot affect them.
std::string cached(const Recipe& recipe, std::string_view extension,
                   const std::function<std::string()>& compile);

}  // namespace warpfrog::toolchain
