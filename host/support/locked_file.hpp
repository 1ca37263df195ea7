// A file that one process at a time may write. The lock ends with the process, however that ends.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <utility>

namespace warpfrog {

// Failures are std::system_error.
class LockedFile {
 public:
  // Returns nothing if the lock is held elsewhere. Creates a missing file, and does not follow a link.
  static std::optional<LockedFile> open(const std::filesystem::path& path,
                                        std::filesystem::perms permissions);

  LockedFile(LockedFile&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  LockedFile& operator=(LockedFile&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~LockedFile();

  // Returns the offset just past the written bytes.
  std::uint64_t write(std::uint64_t offset, std::string_view bytes) const;
  void truncate(std::uint64_t size) const;

  // Waits until the disk has it.
  void sync() const;

 private:
  explicit LockedFile(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
};

}  // namespace warpfrog
