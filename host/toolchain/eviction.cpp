#include "host/toolchain/eviction.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <functional>
#include <string>
#include <system_error>
#include <tuple>
#include <vector>

namespace warpfrog::toolchain {
namespace {

namespace fs = std::filesystem;

struct Listed {
  fs::path path;
  struct stat status;
};

// Links are not followed.
std::vector<Listed> list(const fs::path& folder, const std::function<bool(const std::string&)>& is_wanted) {
  std::vector<Listed> found;
  std::error_code error;
  for (fs::directory_iterator next(folder, error), end; !error && next != end; next.increment(error)) {
    Listed file{next->path(), {}};
    if (is_wanted(file.path.filename()) && lstat(file.path.c_str(), &file.status) == 0) found.push_back(file);
  }
  return found;
}

bool is_entry(const std::string& name) {
  constexpr std::size_t key_size = 32;
  constexpr std::array extensions = {".so", ".cubin", ".ptx", ".checked"};
  return name.find_first_not_of("0123456789abcdef") == key_size &&
         std::ranges::count(extensions, name.substr(key_size)) > 0;
}

}  // namespace

void evict(const fs::path& folder, std::uint64_t bytes) {
  std::vector<Listed> entries = list(folder, is_entry);
  const auto date = [](const Listed& x) {
    return std::tie(x.status.st_mtim.tv_sec, x.status.st_mtim.tv_nsec);
  };
  std::sort(entries.begin(), entries.end(),
            [&](const Listed& a, const Listed& b) { return date(a) > date(b); });
  std::uint64_t total = 0;
  for (const Listed& entry : entries) {
    total += entry.status.st_size;
    if (total > bytes) unlink(entry.path.c_str());
  }
}

// Litter is judged by age, since a lock or a process id means nothing on another machine sharing the folder.
void remove_litter(const fs::path& parent, std::string_view prefix) {
  constexpr std::time_t day = std::time_t{24} * 3600;
  constexpr std::size_t random_letters = 6;
  const auto is_scratch = [&](const std::string& name) {
    return name.starts_with(prefix) && name.size() == prefix.size() + random_letters;
  };
  for (const auto& [path, status] : list(parent, is_scratch)) {
    std::error_code error;
    if (S_ISDIR(status.st_mode) && status.st_uid == geteuid() && std::time(nullptr) - status.st_mtime > day)
      fs::remove_all(path, error);
  }
}

}  // namespace warpfrog::toolchain
