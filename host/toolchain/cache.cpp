#include "host/toolchain/cache.hpp"

#include <fmt/core.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdlib>

#include "host/toolchain/files.hpp"

namespace warpfrog::toolchain {
namespace {

namespace fs = std::filesystem;

constexpr size_t digest_size = 32;

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string key_of(const Recipe& recipe) {
  std::string parts = digest(recipe.source) + digest(recipe.compiler) + digest(recipe.target);
  for (const std::string& flag : recipe.flags) parts += digest(flag);
  for (const Header& header : recipe.headers) parts += digest(header.text);
  return digest(parts);
}

// Empty unless the entry exists and is intact.
std::string read_entry(const fs::path& path) {
  std::string bytes = read_bytes(path);
  if (bytes.size() <= digest_size) return {};
  const std::string checksum = bytes.substr(bytes.size() - digest_size);
  bytes.resize(bytes.size() - digest_size);
  if (checksum != digest(bytes)) return {};
  return bytes;
}

// The XDG specification has relative paths ignored.
fs::path absolute_path_in(const char* variable) {
  const char* value = std::getenv(variable);
  return value && value[0] == '/' ? value : "";
}

fs::path user_cache_folder() {
  if (const fs::path base = absolute_path_in("XDG_CACHE_HOME"); !base.empty()) return base / "warpfrog";
  if (const fs::path home = absolute_path_in("HOME"); !home.empty()) return home / ".cache/warpfrog";
  return {};
}

}  // namespace

fs::path cache_folder() {
  fs::path folder = user_cache_folder();
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), R_OK | W_OK | X_OK) == 0) return folder;
  static const ScratchFolder fallback(fs::temp_directory_path());
  return fallback.path();
}

CacheEntry cached(const Recipe& recipe, std::string_view extension,
                  const std::function<std::string(const fs::path&)>& compile) {
  const fs::path folder = cache_folder();
  CacheEntry entry{folder / key_of(recipe).append(extension)};
  entry.code = read_entry(entry.path);
  if (!entry.code.empty()) return entry;

  // Renaming within one file system is atomic, so another run sees a whole entry or none.
  const ScratchFolder scratch(folder);
  entry.code = compile(scratch.path());
  write_bytes(scratch.path() / "entry", entry.code + digest(entry.code));
  fs::rename(scratch.path() / "entry", entry.path);
  return entry;
}

}  // namespace warpfrog::toolchain
