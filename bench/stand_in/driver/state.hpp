// What the parts of the stand-in share.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

#include "bench/stand_in/stand_in.hpp"

namespace warpfrog::stand_in {

// The driver's own numbers, from cuda.h.
enum Result : int {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  no_device = 100,
  invalid_device = 101,
  invalid_image = 200,
  invalid_context = 201,
  no_binary_for_gpu = 209,
  unsupported_ptx_version = 222,
  not_found = 500,
  launch_failed = 719,
  system_driver_mismatch = 803,
};

// The environment variables of stand_in.hpp.
int architecture();
int driver_version();
bool has_fault(std::string_view name);
bool emulates_all_kernels();

constexpr std::size_t card_bytes = std::size_t{80} << 30;
constexpr int most_shared_bytes = 227 << 10;

// The card whose context is current in this thread, or -1.
inline thread_local int current_card = -1;

// Whether these bytes lie in one allocation of the current card.
bool is_on_card(const void* address, std::size_t bytes);

// A stream does its work at once, unless it is recording a graph.
struct Stream {
  using Work = std::function<int()>;

  bool is_recording = false;
  std::vector<Work> recorded;
};

int enqueue(Stream* stream, Stream::Work kernel);

// Counts one call, and keeps the time until it ends out of the host's time.
class Call {
 public:
  enum Kind { other, allocation, pinned_allocation, upload, download, launch };

  explicit Call(Kind kind, std::size_t bytes = 0, bool is_pinned = false);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

 private:
  Kind kind_;
  double start_;
};

}  // namespace warpfrog::stand_in
