#include "host/toolchain/files.hpp"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>

namespace warpfrog::toolchain {

namespace fs = std::filesystem;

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
  fs::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  file.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

ScratchFolder::ScratchFolder(const fs::path& parent) {
  std::string name = fs::absolute(parent / "warpfrog-XXXXXX");
  if (!mkdtemp(name.data())) {
    throw std::system_error(errno, std::generic_category(), "cannot make a folder in " + parent.string());
  }
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace warpfrog::toolchain
