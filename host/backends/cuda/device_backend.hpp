#pragma once

#include <memory>

#include "host/backends/backend.hpp"
#include "host/backends/cost.hpp"
#include "host/backends/cuda/gpu.hpp"

namespace warpfrog {

inline Sharing sharing_for(int team_size) { return team_size == 1 ? Sharing::solo : Sharing::team; }

inline Sharing sharing_for(const GpuPlan& plan) {
  return plan.is_batched ? Sharing::batched : sharing_for(plan.team_size);
}

// `log_density` must have been emitted with `sharing_for(plan)`. A plan changes the draws only by rounding.
std::unique_ptr<Backend> make_device_backend(std::shared_ptr<Gpu> device, Kernel log_density,
                                             const SamplerKind& sampler, const GpuPlan& plan);

}  // namespace warpfrog
