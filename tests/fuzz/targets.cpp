#include "tests/fuzz/targets.hpp"

#include <stdexcept>

#include "host/support/files.hpp"

namespace warpfrog::fuzz {

std::vector<std::string_view> parts_of(std::string_view input) {
  std::vector<std::string_view> parts;
  for (std::size_t end; (end = input.find("\n@")) != input.npos; input.remove_prefix(end + 2)) {
    parts.push_back(input.substr(0, end));
  }
  parts.push_back(input);
  return parts;
}

std::filesystem::path file_with(const std::string& name, std::string_view bytes) {
  static const ScratchFolder folder(std::filesystem::temp_directory_path());
  write_bytes(folder.path() / name, bytes);
  return folder.path() / name;
}

void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(std::string("it is not so that ") + promise);
}

}  // namespace warpfrog::fuzz
