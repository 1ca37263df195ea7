#pragma once

#include <memory>

#include "host/backends/backend.hpp"

namespace warpfrog {

// One chain in each SIMD lane, on the threads of the caller's TBB arena. Results do not depend on their
// number.
std::unique_ptr<Backend> make_cpu_backend(const Graph& log_density, const SamplerKind& sampler);

}  // namespace warpfrog
