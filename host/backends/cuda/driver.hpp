#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "host/backends/cuda/gpu.hpp"

namespace warpfrog {

// Says why: no driver, no card, or no NVRTC that suits both.
class NoGpu : public std::runtime_error {
 public:
  explicit NoGpu(const std::string& reason) : std::runtime_error("no usable GPU: " + reason) {}
};

inline constexpr const char* driver_library = "libcuda.so.1";

// Of the GPUs that CUDA_VISIBLE_DEVICES allows, by their ordinals. It opens none. Both throw NoGpu.
std::vector<std::string> cuda_device_names(const std::string& library = driver_library);

std::shared_ptr<Gpu> open_cuda_device(int ordinal = 0, const std::string& library = driver_library);

}  // namespace warpfrog
