#pragma once

#include "host/backends/backend.hpp"
#include "host/sampling/sample.hpp"

namespace warpfrog {

constexpr int max_chains = 1 << 20;
constexpr int max_transitions = 1 << 30;  // of one chain, in warm-up and again in sampling

// Both throw UserError, naming the option as the command line does.
void check_options(const SampleOptions& options);
SamplerKind find_sampler(const std::string& name);

}  // namespace warpfrog
