// NVIDIA's driver, and the cards that it finds.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "host/backends/cuda/gpu.hpp"
#include "host/toolchain/cuda_libraries.hpp"

namespace warpfrog {

// The message says what is missing: a driver, a card, or an NVRTC that suits both.
class NoGpu : public std::runtime_error {
 public:
  explicit NoGpu(const std::string& reason, bool is_absent = false)
      : std::runtime_error("no usable GPU: " + reason), is_absent(is_absent) {}

  bool is_absent;  // there is no driver or no card, as on most machines
};

// Whether the driver's library is there. Asking does not start the driver, which takes up to seconds.
bool has_cuda_driver();

struct ListedCard {
  Card card;  // its free memory is not known until it is opened
  std::string uuid;
  size_t total_bytes = 0;
};

// This and the two functions below throw NoGpu. It returns the newest CUDA release that the driver runs.
CudaVersion cuda_driver_version();

// Lists the cards that CUDA_VISIBLE_DEVICES allows, in the order of their ordinals, without opening any.
std::vector<ListedCard> list_cuda_cards();

std::shared_ptr<Gpu> open_cuda_device(int ordinal = 0);

}  // namespace warpfrog
