#pragma once

#include <memory>

#include "host/backends/backend.hpp"
#include "host/backends/cost.hpp"
#include "host/backends/cuda/device.hpp"

namespace warpfrog {

// `log_density` was emitted for Sharing::team, unless the plan's team size is 1. Nothing else in the plan
// changes the draws.
std::unique_ptr<Backend> make_device_backend(std::shared_ptr<Device> device, Kernel log_density,
                                             const SamplerKind& sampler, const GpuPlan& plan);

}  // namespace warpfrog
