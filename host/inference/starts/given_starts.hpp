// Starting values that the user gives. A parameter with one more dimension than it is declared with has a
// value for each chain, along the first dimension.
#pragma once

#include <cstddef>
#include <optional>

#include "host/inference/sample.hpp"

namespace warpfrog {

// Throws UserError if there are values, but none is named like a parameter.
void check_given_starts(const Model& model, const Data& values);

// The number of chains that have starts of their own, if they do. Throws UserError unless the parameters and
// `options.chains` agree on it.
std::optional<int> count_given_starts(const Model& model, const SampleOptions& options);

Data given_start(const Model& model, const Data& values, std::size_t chain);

}  // namespace warpfrog
