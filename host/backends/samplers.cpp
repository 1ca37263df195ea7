#include "host/backends/backend.hpp"
#include "kernels/samplers/nuts.hpp"

namespace warpfrog {

SamplerKind nuts_sampler() { return SamplerKind::of<Nuts>("kernels/samplers/nuts.hpp", "Nuts"); }

}  // namespace warpfrog
