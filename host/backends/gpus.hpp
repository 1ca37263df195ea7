// Parses the `device` option, and finds and opens the GPUs that it names.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "host/backends/cuda/gpu.hpp"

namespace warpfrog {

enum class DeviceKind { automatic, cpu, cuda, emulated };

struct DeviceChoice {
  DeviceKind kind = DeviceKind::automatic;
  std::vector<int> gpus;  // as in cuda:0,2, or empty for any

  // Throws UserError.
  static DeviceChoice parse(std::string_view text);

  // Returns the named GPUs, or else all. Throws NoGpu if there is none, and UserError for an absent one.
  std::vector<int> candidates() const;

  // Returns the named GPUs, or else all that have the same name as the first.
  std::vector<int> alike() const;
};

std::string name_of(DeviceKind kind);

// Throws NoGpu.
std::shared_ptr<Gpu> open_gpu(DeviceKind kind, int ordinal);

// Returns the name without opening the GPU, which would take time and some of its memory.
std::string gpu_name(DeviceKind kind, int ordinal);

}  // namespace warpfrog
