#include "host/toolchain/cache.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cerrno>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <map>
#include <mutex>
#include <stdexcept>
#include <system_error>

#include "host/support/descriptor.hpp"
#include "host/support/error.hpp"
#include "host/support/files.hpp"
#include "host/toolchain/eviction.hpp"

namespace warpfrog::toolchain {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t digest_size = 32;
constexpr off_t largest_entry = off_t{1} << 30;
constexpr mode_t others_write = S_IWGRP | S_IWOTH;
// An entry's date says when it was last used, to within this, so that most hits write nothing.
constexpr std::time_t seconds_between_dates = 600;

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string key_of(const Recipe& recipe) {
  // Releases that share a cache but not the layout of an entry must not share names.
  std::string parts = "layout 2" + digest(recipe.source) + digest(recipe.compiler) + digest(recipe.target);
  for (const std::string& flag : recipe.flags) parts += digest(flag);
  for (const Header& header : recipe.headers) parts += digest(header.text);
  return digest(parts);
}

// The checksum follows the code in an entry. It covers the name, so one entry cannot pass for another.
std::string checksum(const std::string& name, std::string_view code) { return digest(name + digest(code)); }

bool is_private(const Descriptor& file, struct stat& status) {
  return fstat(file.number(), &status) == 0 && status.st_uid == geteuid() &&
         (status.st_mode & others_write) == 0;
}

Descriptor open_folder(const fs::path& folder) {
  return Descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

// Empty unless the entry is intact, and no one else could have written it. The checks are on open files,
// since a path may lead elsewhere a moment later.
std::string read_entry(const fs::path& folder, const std::string& name) {
  struct stat status {};
  const Descriptor parent = open_folder(folder);
  if (!is_private(parent, status)) return {};
  const Descriptor file(
      openat(parent.number(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!is_private(file, status) || !S_ISREG(status.st_mode) || status.st_size > largest_entry) return {};
  std::string code = file.read(status.st_size);
  if (code.size() <= digest_size) return {};
  const std::string stored = code.substr(code.size() - digest_size);
  code.resize(code.size() - digest_size);
  if (stored != checksum(name, code)) return {};
  if (std::time(nullptr) - status.st_mtime > seconds_between_dates) futimens(file.number(), nullptr);
  return code;
}

void make_private_folder(const fs::path& folder) {
  if (folder.empty()) throw std::runtime_error("neither XDG_CACHE_HOME nor HOME names a folder");
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw std::system_error(error, "cannot make " + folder.string());
  const Descriptor opened = open_folder(folder);
  struct stat status {};
  if (opened.number() < 0 || fstat(opened.number(), &status) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot open " + folder.string());
  if (status.st_uid != geteuid()) throw std::runtime_error(folder.string() + " belongs to another user");
  fchmod(opened.number(), status.st_mode & (S_IRWXU | S_ISGID));  // setgid stays: quotas go by group
  if (!is_private(opened, status)) throw std::runtime_error("other users can write to " + folder.string());
}

// Renaming within one file system is atomic, so another run sees a whole entry or none.
void write_entry(const fs::path& folder, const std::string& name, const std::string& code) {
  const ScratchFolder scratch(folder);
  const fs::path fresh = scratch.path() / name, entry = folder / name;
  write_bytes(fresh, code + checksum(name, code));
  fs::permissions(fresh, fs::perms::owner_read | fs::perms::owner_write);
  if (fs::is_directory(fs::symlink_status(entry))) fs::remove_all(entry);
  fs::rename(fresh, entry);
}

std::uint64_t size_limit() {
  const char* variable = std::getenv("WARPFROG_CACHE_MB");
  const std::string_view text = variable != nullptr && variable[0] != '\0' ? variable : "200";
  std::uint32_t megabytes = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), megabytes);
  if (error != std::errc() || end != text.data() + text.size())
    throw UserError(fmt::format("WARPFROG_CACHE_MB must be a whole number of megabytes, not '{}'", text));
  return std::uint64_t{1'000'000} * megabytes;
}

// Returns whether the entry was kept.
bool keep(const fs::path& folder, const std::string& name, const std::string& code, std::uint64_t limit) {
  const std::uint64_t size = code.size() + digest_size;
  if (size > limit) return false;
  try {
    make_private_folder(folder);
    remove_litter(folder, ScratchFolder::default_prefix);
    evict(folder, limit - size);
    write_entry(folder, name, code);
    return true;
  } catch (const std::runtime_error& error) {
    static std::once_flag warned;
    std::call_once(warned, [&] {
      fmt::print(stderr, "warning: compiled kernels cannot be kept for later runs: {}\n", error.what());
    });
    return false;
  }
}

// Entries that could not be kept last as long as the process, which may ask for one kernel many times.
class Unkept {
 public:
  std::string find(const fs::path& entry) {
    const std::lock_guard lock(mutex_);
    const auto found = codes_.find(entry);
    return found == codes_.end() ? "" : found->second;
  }

  void add(const fs::path& entry, const std::string& code) {
    constexpr std::size_t most = 64;
    const std::lock_guard lock(mutex_);
    if (codes_.size() == most) codes_.clear();
    codes_[entry] = code;
  }

 private:
  std::mutex mutex_;
  std::map<fs::path, std::string> codes_;
};

}  // namespace

fs::path cache_folder() {
  if (const fs::path base = absolute_path_in("XDG_CACHE_HOME"); !base.empty()) return base / "warpfrog";
  if (const fs::path home = absolute_path_in("HOME"); !home.empty()) return home / ".cache/warpfrog";
  return {};
}

std::string cached(const Recipe& recipe, std::string_view extension,
                   const std::function<std::string()>& compile) {
  static Unkept unkept;
  const std::uint64_t limit = size_limit();
  const fs::path folder = cache_folder();
  const std::string name = key_of(recipe).append(extension);
  std::string code = read_entry(folder, name);
  if (code.empty()) code = unkept.find(folder / name);
  if (!code.empty()) return code;

  code = compile();
  if (!keep(folder, name, code, limit)) unkept.add(folder / name, code);
  return code;
}

}  // namespace warpfrog::toolchain
