// What the host must know of each way to sample.
#pragma once

#include <string_view>

#include "host/backends/backend.hpp"
#include "host/inference/sample.hpp"

namespace warpfrog {

enum class Method { nuts, chees, hmc, metropolis, slice };

// Throws UserError for an unknown sampler, or for an option that it would not use.
Method find_method(const SampleOptions& options);

SamplerKind sampler_for(Method method);

// About how many transitions move a chain as far through a normal posterior as one of NUTS does.
int pace_of(Method method, int dimension);

// The acceptance rate at which the sampler is most efficient.
double best_acceptance(Method method, int dimension);

// Empties the statistics that mean nothing for this sampler.
void drop_foreign_stats(Method method, SampleStats& stats);

}  // namespace warpfrog
