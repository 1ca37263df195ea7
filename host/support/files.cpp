#include "host/support/files.hpp"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <set>
#include <system_error>

namespace warpfrog {

namespace fs = std::filesystem;

namespace {

struct LiveFolders {
  std::mutex mutex;
  std::set<fs::path> folders;
};

LiveFolders& live() {
  static LiveFolders folders;
  return folders;
}

// A compiler that is still running may add or drop a file meanwhile.
void remove_quietly(const fs::path& folder) {
  std::error_code error;
  for (int attempt = 0; attempt < 20; ++attempt) {
    fs::remove_all(folder, error);
    if (!error) return;
  }
}

}  // namespace

fs::path absolute_path_in(const char* variable) {
  const char* value = std::getenv(variable);
  return value && value[0] == '/' ? value : "";
}

std::string read_bytes(const fs::path& path) {
  std::error_code error;
  const auto size = fs::file_size(path, error);
  if (error) return {};
  std::string bytes(size, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(bytes.data(), static_cast<std::streamsize>(size));
  bytes.resize(file.gcount());
  return bytes;
}

void write_bytes(const fs::path& path, std::string_view bytes) {
  const std::lock_guard lock(live().mutex);  // or this could bring back a folder after `remove_all`
  fs::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  file.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

ScratchFolder::ScratchFolder(const fs::path& parent, std::string_view prefix) {
  std::string name = fs::absolute(parent / prefix).concat("XXXXXX");
  const std::lock_guard lock(live().mutex);
  if (!mkdtemp(name.data())) {
    throw std::system_error(errno, std::generic_category(), "cannot make a folder in " + parent.string());
  }
  path_ = name;
  live().folders.insert(path_);
}

ScratchFolder::~ScratchFolder() {
  const std::lock_guard lock(live().mutex);
  remove_quietly(path_);
  live().folders.erase(path_);
}

void ScratchFolder::remove_all() {
  live().mutex.lock();
  for (const fs::path& folder : live().folders) remove_quietly(folder);
}

}  // namespace warpfrog
