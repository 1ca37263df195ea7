#pragma once

#include <cstddef>
#include <vector>

namespace warpfrog::diagnostics {

// Blom's scores for ranks 1, 1.5, 2, ..., `size`. Ties share the mean of their ranks, hence the halves.
std::vector<double> normal_scores(std::size_t size);

}  // namespace warpfrog::diagnostics
