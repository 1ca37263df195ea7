#include "models/library/linear_algebra.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/graph/graph.hpp"
#include "models/library/checks.hpp"
#include "models/library/decompositions.hpp"
#include "models/library/known_matrices.hpp"
#include "models/library/rows.hpp"
#include "models/library/scalar_math.hpp"

namespace warpfrog {
namespace {

// Below this many multiply-adds, a block node's copies and loops cost more than it saves.
constexpr double min_block_work = 2000;
// A block gains by reusing each number that it loads, which a thin matrix does not allow.
constexpr int min_block_side = 4;
// From these orders on, a Cholesky factor or triangular solve, and an LU factorisation, are block nodes.
constexpr int min_factored_size = 13, min_pivoted_size = 5;

// Sparse matrices, and products of data with parameters, are faster as plain sums.
bool suits_block(const Value& a, const Value& b) {
  if (std::min({a.rows(), a.cols(), b.cols()}) < min_block_side || a.is_known() != b.is_known()) return false;
  const double work = dense::count_products(as_dense(a), as_dense(b));
  return work >= min_block_work && 8 * work >= 1.0 * a.size() * b.cols();
}

// Whether a square matrix is large enough for a block node, and its lower triangle full enough.
bool suits_block(const Value& square) {
  int zeros = 0;
  for (int j = 0; j < square.cols(); ++j) {
    for (const Real x : column(square, j).subspan(j)) zeros += x.is_literal(0) ? 1 : 0;
  }
  return square.rows() >= min_factored_size && zeros < square.size() / 3;
}

// Whatever `b` is, the solution for a triangle of parameters is unknown and nearly full.
bool suits_block_solve(const Value& lower, const Value& b) {
  return b.cols() >= min_block_side && (b.is_known() || !lower.is_known()) && suits_block(lower);
}

Kind product_kind(Kind a, Kind b) {
  if (a == Kind::row_vector) return b == Kind::vector ? Kind::real : Kind::row_vector;
  return b == Kind::vector ? Kind::vector : Kind::matrix;
}

void require_solvable(const Value& a, const Value& b) {
  require_square(a, "the divisor");
  require_same_size("the size of the divisor", a.rows(), "that of the dividend", b.rows());
}

// Solves triangle' * x = b, so that each step reads one column of `triangle`.
Value substitute(const Value& triangle, bool upper, const Value& b) {
  const int size = b.rows();
  std::vector<Real> inverse_diagonal = diagonal(triangle);
  for (Real& element : inverse_diagonal) element = inv(element);
  std::vector<Real> solution(b.size());
  for (int j = 0; j < b.cols(); ++j) {
    const std::span<Real> x = std::span(solution).subspan(static_cast<std::size_t>(j) * size, size);
    for (int solved = 0; solved < size; ++solved) {
      const int i = upper ? solved : size - 1 - solved;
      const int first = upper ? 0 : i + 1;
      const Real others = dot(column(triangle, i).subspan(first, solved), x.subspan(first, solved));
      x[i] = (b(i, j) - others) * inverse_diagonal[i];
    }
  }
  return make_matrix(b.kind(), size, b.cols(), std::move(solution));
}

std::vector<Real> logs_of(std::vector<Real> x) {
  for (Real& element : x) element = log(element);
  return x;
}

}  // namespace

Value make_matrix(Kind kind, int rows, int cols, std::vector<Real> elements) {
  if (kind == Kind::matrix) return {kind, {rows, cols}, std::move(elements)};
  return kind == Kind::real ? Value(elements.at(0)) : Value::vector(std::move(elements), kind);
}

dense::Matrix as_dense(const Value& matrix) { return {matrix.rows(), matrix.cols(), matrix.elements()}; }

std::span<const Real> column(const Value& matrix, int index) {
  const std::size_t rows = matrix.rows();
  return matrix.elements().subspan(index * rows, rows);
}

std::vector<Real> diagonal(const Value& matrix) {
  std::vector<Real> result(std::min(matrix.rows(), matrix.cols()));
  for (int i = 0; i < std::ssize(result); ++i) result[i] = matrix(i, i);
  return result;
}

Value identity_matrix(int size) {
  return tabulate(size, size, [](int i, int j) { return i == j ? 1 : 0; });
}

Value transpose(const Value& matrix) {
  Kind kind = matrix.kind();
  if (kind == Kind::vector || kind == Kind::row_vector) {
    kind = kind == Kind::vector ? Kind::row_vector : Kind::vector;
  }
  const int rows = matrix.rows();
  return tabulate(
      matrix.cols(), rows, [&](int i, int j) { return matrix[j + i * rows]; }, kind);
}

Value lower_triangle(const Value& matrix) {
  return tabulate(matrix.rows(), matrix.cols(), [&](int i, int j) { return i >= j ? matrix(i, j) : 0; });
}

Value multiply(const Value& a, const Value& b) {
  require_same_size("the columns on the left", a.cols(), "the rows on the right", b.rows());
  if (auto product = multiply_rows(a, b)) return *product;
  const int rows = a.rows();
  const int cols = b.cols();
  const int size = claim_elements({{rows, cols}});
  if (suits_block(a, b)) return {Kind::matrix, {rows, cols}, dense::multiply(as_dense(a), as_dense(b))};
  std::vector<Real> result(size);
  // One row at a time, since a transposed copy of a large data matrix would double its memory.
  std::vector<Real> row(a.cols());
  for (int i = 0; i < rows; ++i) {
    for (int k = 0; k < std::ssize(row); ++k) row[k] = a[i + k * rows];
    for (int j = 0; j < cols; ++j) result[i + j * rows] = dot(row, column(b, j));
  }
  return make_matrix(product_kind(a.kind(), b.kind()), rows, cols, std::move(result));
}

Value crossprod(const Value& a) {
  claim_elements({{a.cols(), a.cols()}});
  if (suits_block(transpose(a), a))
    return {Kind::matrix, {a.cols(), a.cols()}, dense::cross_product(as_dense(a))};
  return tabulate_symmetric(a.cols(), [&](int i, int j) { return dot(column(a, i), column(a, j)); });
}

Value tcrossprod(const Value& a) { return crossprod(transpose(a)); }

Value cholesky(const Value& matrix, std::string_view what) {
  require_symmetric(matrix, what);
  const int size = matrix.rows();
  const auto describe = [&] { return fmt::format("{} must be positive definite", what); };
  if (suits_block(matrix)) {
    Value lower(Kind::matrix, {size, size}, dense::cholesky(as_dense(matrix)));
    const Real holds = lower(size - 1, size - 1) > 0;
    const auto smooth = dense::smooth_covariance_of(as_dense(lower));
    require(smooth ? shortcut(holds, dense::is_positive_definite(*smooth)) : holds, describe);
    return lower;
  }
  // The factor is built as its transpose, in which its rows are contiguous.
  Value upper = Value::filled(Kind::matrix, {size, size}, 0);
  const std::span<Real> elements = upper.mutable_elements();
  for (int j = 0; j < size; ++j) {
    const auto pivot_row = column(upper, j).first(j);
    const Real pivot = matrix(j, j) - dot_self(pivot_row);
    require(pivot > 0, describe);
    elements[j + j * size] = sqrt(pivot);
    const Real scale = inv(elements[j + j * size]);
    for (int i = j + 1; i < size; ++i) {
      elements[j + i * size] = (matrix(i, j) - dot(column(upper, i).first(j), pivot_row)) * scale;
    }
  }
  return transpose(upper);
}

Value solve_lower(const Value& lower, const Value& b) {
  require_solvable(lower, b);
  if (!suits_block_solve(lower, b)) return substitute(transpose(lower), true, b);
  return {Kind::matrix, {b.rows(), b.cols()}, dense::solve_lower(as_dense(lower), as_dense(b))};
}

Value solve_lower_transposed(const Value& lower, const Value& b) {
  require_solvable(lower, b);
  if (!suits_block_solve(lower, b)) return substitute(lower, false, b);
  return {Kind::matrix, {b.rows(), b.cols()}, dense::solve_lower_transposed(as_dense(lower), as_dense(b))};
}

Value solve_cholesky(const Value& lower, const Value& b) {
  return solve_lower_transposed(lower, solve_lower(lower, b));
}

// A small unknown matrix is factored by reflections, which are stable without a search for pivots.
Value solve(const Value& a, const Value& b) {
  require_solvable(a, b);
  if (a.is_known()) {
    return b.is_known() ? known_solve(a, b) : multiply(known_solve(a, identity_matrix(a.rows())), b);
  }
  if (a.rows() >= min_pivoted_size)
    return make_matrix(b.kind(), b.rows(), b.cols(), dense::solve(as_dense(a), as_dense(b)));
  const Householder factors(a);
  return solve_lower_transposed(transpose(factors.upper()), factors.transposed_times(b));
}

Value cholesky_inverse(const Value& lower) {
  return crossprod(solve_lower(lower, identity_matrix(lower.rows())));
}

Real sum_log_diagonal(const Value& matrix) { return sum(logs_of(diagonal(matrix))); }

Real determinant(const Value& matrix) {
  require_square(matrix, "the matrix");
  if (matrix.rows() == 2) return matrix(0, 0) * matrix(1, 1) - matrix(0, 1) * matrix(1, 0);
  if (matrix.is_known()) return product(known_pivots(matrix));
  const Real unsigned_product = product(diagonal(Householder(matrix).upper()));
  return matrix.rows() % 2 == 0 ? unsigned_product : -unsigned_product;
}

Real log_determinant(const Value& matrix) {
  require_square(matrix, "the matrix");
  if (matrix.rows() >= min_pivoted_size && !matrix.is_known())
    return dense::log_determinant(as_dense(matrix));
  std::vector<Real> pivots = matrix.is_known() ? known_pivots(matrix) : diagonal(Householder(matrix).upper());
  for (Real& pivot : pivots) pivot = abs(pivot);
  return sum(logs_of(std::move(pivots)));
}

Real log_determinant_spd(const Value& matrix) { return 2 * sum_log_diagonal(cholesky(matrix)); }

std::vector<Real> softmax(std::span<const Real> x) {
  const Real shift = exponent_shift(x);
  std::vector<Real> result;
  for (const Real element : x) result.push_back(exp(element - shift));
  const Real scale = inv(sum(result));
  for (Real& element : result) element *= scale;
  return result;
}

std::vector<Real> log_softmax(std::span<const Real> x) {
  const Real total = log_sum_exp(x);
  std::vector<Real> result;
  for (const Real element : x) result.push_back(element - total);
  return result;
}

}  // namespace warpfrog
