// Wraps a model's function in a CUDA kernel.
#pragma once

#include <string>

#include "host/backends/backend.hpp"
#include "models/codegen/kernel.hpp"

namespace warpfrog {

inline constexpr const char* kernel_name = "warpfrog_kernel";

// Its argument is a gpu::ChainArguments.
std::string chains_source(const Kernel& log_density, const SamplerKind& sampler, int team_size,
                          bool model_is_shared);

// Its argument is a gpu::OutputArguments.
std::string outputs_source(const Kernel& outputs);

}  // namespace warpfrog
