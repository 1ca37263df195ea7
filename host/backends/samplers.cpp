#include "host/backends/backend.hpp"
#include "kernels/samplers/hmc.hpp"
#include "kernels/samplers/metropolis.hpp"
#include "kernels/samplers/nuts.hpp"
#include "kernels/samplers/slice.hpp"

namespace warpfrog {

SamplerKind nuts_sampler() { return SamplerKind::of<Nuts>("kernels/samplers/nuts.hpp", "Nuts"); }

SamplerKind hmc_sampler() { return SamplerKind::of<Hmc>("kernels/samplers/hmc.hpp", "Hmc"); }

SamplerKind metropolis_sampler() {
  return SamplerKind::of<Metropolis>("kernels/samplers/metropolis.hpp", "Metropolis");
}

SamplerKind slice_sampler() { return SamplerKind::of<Slice>("kernels/samplers/slice.hpp", "Slice"); }

}  // namespace warpfrog
