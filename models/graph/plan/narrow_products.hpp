// Finds linear predictors that are short enough to unroll, but whose coefficients and adjoints would crowd
// the rest of a row out of the registers.
#pragma once

#include "models/graph/plan/loop.hpp"

namespace warpfrog::plan {

// Turns each predictor in a loop of terms into a product, if together they have over `most_held`
// coefficients.
void separate_narrow_products(Loop& loop, std::size_t most_held);

}  // namespace warpfrog::plan
