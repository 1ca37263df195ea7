// The table of sampling options. A new one is a field of SampleOptions and an entry in options.cpp, from
// which it reaches every front end, their help, and the settings that fits and checkpoints store.
#pragma once

#include <vector>

#include "host/inference/sample.hpp"
#include "host/support/option.hpp"

namespace warpfrog {

constexpr int max_chains = 1 << 20;
constexpr int max_transitions = 1 << 30;  // of one chain, in warm-up and again in sampling

// The entries refer to the fields of `options`.
std::vector<Option> sampling_options(SampleOptions& options);

// Commands other than `sample` share these options.
Option device_option(std::string& device);
Option threads_option(std::optional<int>& threads);
Option memory_option(std::optional<double>& bytes);

// Throws UserError for a value that a run cannot take.
void check_options(const SampleOptions& options);

// A note for each option that was given but has no effect.
std::vector<std::string> notes_on(const SampleOptions& options);

}  // namespace warpfrog
