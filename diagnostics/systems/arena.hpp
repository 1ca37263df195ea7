// A card's scratch memory. Allocating on a GPU is slow and waits for its kernels, so one block serves all the
// vectors of a call, and then those of the next call.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>

namespace warpfrog::diagnostics {

// An Arena is one call's use of that memory. Calls take turns, and a thread may have one Arena at a time.
class Arena {
 public:
  using Block = std::shared_ptr<void>;
  using Allocate = Block (*)(std::size_t bytes);

  // A call that takes more than it expected costs further allocations.
  Arena(int card, Allocate allocate, std::size_t expected_bytes);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  // Returns uninitialised memory from this thread's arena, which is valid while the arena lives.
  static void* take(std::size_t bytes);

  struct Store;
  struct Blocks;

 private:
  void add_block(std::size_t bytes);

  std::shared_ptr<Store> store_;
  std::lock_guard<std::mutex> turn_;
  Blocks& blocks_;
  Allocate allocate_;
};

// Adds to `summary_traffic`.
void count_copy(std::size_t bytes);

}  // namespace warpfrog::diagnostics
