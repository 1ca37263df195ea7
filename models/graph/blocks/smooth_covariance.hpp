// Recognises the covariance of a Gaussian process on a line from its nodes, however the program built it.
#pragma once

#include <optional>
#include <vector>

#include "models/graph/real.hpp"

namespace warpfrog::dense {

// Entry (i, j) is variance * exp(-rate * (points[i] - points[j])^2), plus noise[i] where i = j.
struct SmoothCovariance {
  Real variance, rate;
  std::vector<double> points;  // centred
  std::vector<Real> noise;
};

// Takes a lower triangle, row by row. Returns nothing if it has another form or is too small to gain.
std::optional<SmoothCovariance> recognise_smooth(std::span<const Real> triangle, int size);

}  // namespace warpfrog::dense
