#pragma once

#include <cstddef>

namespace warpfrog::emulated {

// An allocation that ends at an inaccessible page, so that an overrun stops the process. It starts poisoned.
class GuardedMemory {
 public:
  explicit GuardedMemory(size_t bytes);
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;
  ~GuardedMemory();

  std::byte* begin() const { return end() - bytes_; }
  std::byte* end() const { return pages_ + open_bytes_; }

  // Makes every double a NaN and every int -1.
  void poison();

  // Device memory is closed except during launches and copies, so host code that reads it crashes at once.
  void set_open(bool open) const;

 private:
  size_t bytes_;
  size_t open_bytes_;
  std::byte* pages_;
};

}  // namespace warpfrog::emulated
