#pragma once

#include <set>

#include "models/stan/syntax/tree.hpp"

namespace warpfrog::stan {

// The increments that run once and read no data, directly or through variables. Without a distribution to
// say what they are about, only these are surely part of the prior.
std::set<const Statement*> plain_increments(const Tree& tree);

}  // namespace warpfrog::stan
