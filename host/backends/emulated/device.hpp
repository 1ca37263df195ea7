#pragma once

#include <memory>

#include "host/backends/cuda/gpu.hpp"
#include "host/backends/emulated/settings.hpp"

namespace warpfrog {

// Runs CUDA kernels on one CPU thread, slowly and strictly, to find their faults without a GPU. Threads and
// blocks take turns in an order drawn from `order_seed`, so a result that depends on the seed shows a race.
// Fresh memory holds NaNs, and a barrier that some threads miss is an error.
std::shared_ptr<Gpu> open_emulated_device(unsigned order_seed = 1, emulated::Fault fault = {},
                                          size_t memory_bytes = size_t{4} << 30);

}  // namespace warpfrog
