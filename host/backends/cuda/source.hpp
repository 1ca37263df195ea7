// Wraps a model's function in a CUDA kernel.
#pragma once

#include <string>

#include "host/backends/backend.hpp"
#include "models/codegen/kernel.hpp"

namespace warpfrog {

inline constexpr const char* kernel_name = "warpfrog_kernel";

// The kernel takes a gpu::ChainArguments, and keeps to the registers that `resident_blocks` leave it.
std::string chains_source(const Kernel& log_density, const SamplerKind& sampler, int team_size,
                          bool model_is_shared, int resident_blocks = 1);

// The kernel takes a gpu::OutputArguments.
std::string outputs_source(const Kernel& outputs);

// Each task's kernel has the name that WF_FOR_EACH_TASK gives it, and takes a TaskArguments.
std::string tasks_source();

// Makes every kernel of a source take a gpu::JointLaunch of its arguments.
std::string joint_source(const std::string& source);

}  // namespace warpfrog
