#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace warpfrog {

// Returns the variable's path if it is absolute, as the XDG specification asks, or else an empty path.
std::filesystem::path absolute_path_in(const char* variable);

// Empty if the file cannot be read.
std::string read_bytes(const std::filesystem::path& path);

// Makes the file's folder too.
void write_bytes(const std::filesystem::path& path, std::string_view bytes);

// A new folder that only this user can enter, removed with its contents when this object goes.
class ScratchFolder {
 public:
  static constexpr std::string_view default_prefix = ".warpfrog-";

  // The folder's name is the prefix and six random letters.
  explicit ScratchFolder(const std::filesystem::path& parent, std::string_view prefix = default_prefix);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  // Call this only just before the process ends: threads that then make or remove a folder block for ever.
  static void remove_all();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace warpfrog
