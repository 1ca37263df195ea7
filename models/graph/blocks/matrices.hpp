// Dense linear algebra as block nodes. Matrices are stored column by column, and sizes are not checked.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "models/graph/blocks/smooth_covariance.hpp"
#include "models/graph/real.hpp"

namespace warpfrog::dense {

struct Matrix {
  int rows, columns;
  std::span<const Real> elements;

  Real operator()(int i, int j) const { return elements[i + static_cast<std::size_t>(j) * rows]; }
};

// An element of a result is a literal zero wherever the arguments' literal zeros make it zero.
std::vector<Real> multiply(Matrix a, Matrix b);
// Returns a' * a.
std::vector<Real> cross_product(Matrix a);

// The next three functions read only the lower triangle of their first argument.
// Returns the lower factor. Its last element is NaN unless the matrix is positive definite.
std::vector<Real> cholesky(Matrix symmetric);
std::vector<Real> solve_lower(Matrix lower, Matrix b);
std::vector<Real> solve_lower_transposed(Matrix lower, Matrix b);

// Returns the covariance from which `cholesky` made this factor, if that is a SmoothCovariance.
std::optional<SmoothCovariance> smooth_covariance_of(Matrix factor);
Real is_positive_definite(const SmoothCovariance& covariance);
// The sum of the normal log densities of the columns, without the constant.
Real smooth_normal(const SmoothCovariance& covariance, Matrix residuals);

// The values ascend, and the first component of each vector that is not negligible is positive.
struct Eigenpairs {
  std::vector<Real> values, vectors;
};
Eigenpairs eigendecompose(Matrix symmetric);

std::vector<Real> solve(Matrix a, Matrix b);
// Returns the logarithm of the determinant's absolute value.
Real log_determinant(Matrix a);

// The multiply-adds in a * b that involve no literal zero.
double count_products(Matrix a, Matrix b);

}  // namespace warpfrog::dense
