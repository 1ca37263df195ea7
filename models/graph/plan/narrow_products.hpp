// Finds linear predictors that are short enough to unroll, but whose coefficients and adjoints would crowd
// the rest of a row out of the registers.
#pragma once

#include "models/graph/plan/loop.hpp"

namespace warpfrog::plan {

// Makes products of a term loop's predictors, if together they have more than `most_held` coefficients.
void separate_narrow_products(Loop& loop, std::size_t most_held);

}  // namespace warpfrog::plan
