// A series of unknown length is often written as a `while` loop that appends terms to a long buffer, which
// is reduced afterwards:
//
//   vector[10000] terms; ...
//   while (terms[k] > terms[k - 1] - 30) { k += 1; terms[k] = term(k); }
//   return log_sum_exp(terms[1:k]);
//
// Traced as it stands, that computes every term that the buffer could hold. With the last few terms and a
// running total in scalars, it runs for as long as it needs.
#pragma once

#include "models/stan/syntax/tree.hpp"

namespace warpfrog::stan {

// Rewrites each such loop. The tree must not have been checked yet.
void fold_series(Tree& tree);

}  // namespace warpfrog::stan
