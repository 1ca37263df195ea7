// What --device names, and the GPUs that there are.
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

  // Those that were named, or else all. Throws NoGpu if there is none, and UserError for one that is absent.
  std::vector<int> candidates() const;
};

std::string name_of(DeviceKind kind);

// Throws NoGpu.
std::shared_ptr<Gpu> open_gpu(DeviceKind kind, int ordinal);

// Does not open it, which would take time and some of its memory.
std::string gpu_name(DeviceKind kind, int ordinal);

}  // namespace warpfrog
