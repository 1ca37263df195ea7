#pragma once

#include <memory>
#include <stdexcept>
#include <string>

#include "host/backends/cuda/device.hpp"

namespace warpfrog {

// Says why: no driver, no card, or no NVRTC that suits both.
class NoGpu : public std::runtime_error {
 public:
  explicit NoGpu(const std::string& reason) : std::runtime_error("no usable GPU: " + reason) {}
};

// The first GPU that CUDA_VISIBLE_DEVICES allows, through the driver in `library`. Throws NoGpu.
std::shared_ptr<Device> open_cuda_device(const std::string& library = "libcuda.so.1");

}  // namespace warpfrog
