#pragma once

#include <memory>

#include "host/backends/backend.hpp"
#include "models/codegen/kernel.hpp"

namespace warpfrog {

// One chain in each SIMD lane, on the threads of the caller's TBB arena. Results do not depend on their
// number.
std::unique_ptr<Backend> make_cpu_backend(Kernel log_density, const SamplerKind& sampler);

}  // namespace warpfrog
