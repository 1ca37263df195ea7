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

// What `compile` returns, which is called unless the cache has an intact entry of this user's for `recipe`.
// An empty result is never found again.
// Callers get the very bytes that were checked, so nothing that then happens to the entry can affect them.
std::string cached(const Recipe& recipe, std::string_view extension,
                   const std::function<std::string()>& compile);

}  // namespace warpfrog::toolchain
