// Matrices are Values. A vector counts as one column and a row vector as one row. Sizes are checked here.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "models/graph/blocks/matrices.hpp"
#include "models/library/claim.hpp"
#include "models/library/value.hpp"

namespace warpfrog {

// A matrix, a vector, a row vector or a real, from its elements column by column.
Value make_matrix(Kind kind, int rows, int cols, std::vector<Real> elements);

// The matrix whose elements are `element(row, col)`, counting from 0.
template <class Function>
Value tabulate(int rows, int cols, Function element, Kind kind = Kind::matrix) {
  std::vector<Real> elements;
  elements.reserve(claim_elements({{rows, cols}}));
  for (int j = 0; j < cols; ++j) {
    for (int i = 0; i < rows; ++i) elements.push_back(element(i, j));
  }
  return make_matrix(kind, rows, cols, std::move(elements));
}

// Calls `element` for the lower triangle only.
template <class Function>
Value tabulate_symmetric(int size, Function element) {
  std::vector<Real> elements(claim_elements({{size, size}}));
  for (int j = 0; j < size; ++j) {
    for (int i = j; i < size; ++i) elements[j + i * size] = elements[i + j * size] = element(i, j);
  }
  return make_matrix(Kind::matrix, size, size, std::move(elements));
}

// These two return views into `matrix`. To view rows, transpose it once.
dense::Matrix as_dense(const Value& matrix);
std::span<const Real> column(const Value& matrix, int index);
std::vector<Real> diagonal(const Value& matrix);

Value identity_matrix(int size);
Value transpose(const Value& matrix);
// Returns the matrix with zeros above the diagonal.
Value lower_triangle(const Value& matrix);

// The result's kind follows Stan's `*`: a row vector times a vector is a real.
Value multiply(const Value& a, const Value& b);
// a' * a and a * a'.
Value crossprod(const Value& a);
Value tcrossprod(const Value& a);

// Returns the lower factor. Requires `matrix` to be symmetric and positive definite.
Value cholesky(const Value& matrix, std::string_view what = "the matrix");

// Each returns x, a vector or a matrix like `b`. Only the lower triangle of `lower` is read.
Value solve_lower(const Value& lower, const Value& b);             // lower * x = b
Value solve_lower_transposed(const Value& lower, const Value& b);  // lower' * x = b
Value solve_cholesky(const Value& lower, const Value& b);          // lower * lower' * x = b
Value solve(const Value& a, const Value& b);                       // a * x = b

// The inverse of lower * lower', exactly symmetric.
Value cholesky_inverse(const Value& lower);

// The log determinant of a triangular matrix with a positive diagonal.
Real sum_log_diagonal(const Value& matrix);
Real determinant(const Value& matrix);
// Returns the log of the determinant's absolute value.
Real log_determinant(const Value& matrix);
Real log_determinant_spd(const Value& matrix);

std::vector<Real> softmax(std::span<const Real> x);
std::vector<Real> log_softmax(std::span<const Real> x);

}  // namespace warpfrog
