#pragma once

#include <memory>

#include "host/backends/backend.hpp"
#include "models/codegen/kernel.hpp"

namespace warpfrog {

// Runs a chain in each SIMD lane, on the caller's TBB arena. Results do not depend on the number of threads.
std::unique_ptr<Backend> make_cpu_backend(Kernel log_density, const SamplerKind& sampler);

}  // namespace warpfrog
