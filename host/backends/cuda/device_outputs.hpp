#pragma once

#include <memory>

#include "host/backends/backend.hpp"
#include "host/backends/cuda/device.hpp"
#include "models/codegen/kernel.hpp"

namespace warpfrog {

// Takes rows in chunks whose buffers come to about `chunk_bytes`.
std::unique_ptr<OutputKernel> make_device_outputs(std::shared_ptr<Device> device, Kernel outputs,
                                                  size_t chunk_bytes);

}  // namespace warpfrog
