#pragma once

#include "host/inference/sample.hpp"

namespace warpfrog {

constexpr int max_chains = 1 << 20;
constexpr int max_transitions = 1 << 30;  // of one chain, in warm-up and again in sampling

// Throws UserError, naming the option as the command line does.
void check_options(const SampleOptions& options);

}  // namespace warpfrog
