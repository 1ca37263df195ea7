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

// The file holds `code` and then its checksum, which loaders ignore.
struct CacheEntry {
  std::filesystem::path path;
  std::string code;
};

// $XDG_CACHE_HOME/warpfrog, or else ~/.cache/warpfrog. If that cannot be written, a temporary folder that
// lasts as long as this process.
std::filesystem::path cache_folder();

// Calls `compile`, with an empty folder to work in, unless the cache has an intact entry for `recipe`.
CacheEntry cached(const Recipe& recipe, std::string_view extension,
                  const std::function<std::string(const std::filesystem::path&)>& compile);

}  // namespace warpfrog::toolchain
