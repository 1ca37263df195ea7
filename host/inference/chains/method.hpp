// Finds the sampler that a run's options ask for.
#pragma once

#include "host/backends/samplers.hpp"
#include "host/inference/sample.hpp"

namespace warpfrog {

// Throws UserError for an unknown sampler, or for an option that it would not use.
const SamplerKind& sampler_of(const SampleOptions& options);

// Empties the statistics that mean nothing for this sampler.
void drop_foreign_stats(const SamplerKind& sampler, SampleStats& stats);

}  // namespace warpfrog
