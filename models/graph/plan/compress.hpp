// Replaces the rows of a loop of terms by fewer that have the same sum.
#pragma once

#include "models/graph/plan/loop.hpp"

namespace warpfrog::plan {

// Where the body is at most quadratic in some columns of data, the sum over rows that agree in the other
// columns depends only on their count, mean and covariance, so a few weighted rows with the same moments
// stand for them all. That one rule merges equal rows, finds the sufficient statistics of exponential
// families, and reduces a normal linear model to its QR factor.
void compress_rows(Loop& loop);

}  // namespace warpfrog::plan
