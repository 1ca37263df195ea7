// The dense linear algebra behind the metric. Matrices are stored row by row.
#pragma once

#include <span>
#include <vector>

namespace warpfrog {

struct Spectrum {
  std::vector<double> variances;
  std::vector<double> directions;  // orthonormal rows, one for each variance
};

Spectrum symmetric_spectrum(std::span<const double> matrix, int size);

// Returns the spectrum of the covariance of the centred draws in the rows of `x`.
Spectrum covariance_spectrum(std::span<const double> x, int dimension);

// The covariance S that solves S cov(g) S = cov(x), and so minimises the Fisher divergence from a normal
// (Seyboldt, Carlson and Carpenter). The rows of x and g are centred draws and their gradients, both scaled
// so that S is near the identity. Where `rank` is less than `dimension`, S is found within the `rank`
// directions in which the identity fits worst.
Spectrum fisher_spectrum(std::span<const double> x, std::span<const double> g, int dimension, int rank);

}  // namespace warpfrog
