#include "models/library/decompositions.hpp"

#include <algorithm>
#include <numbers>

#include "host/support/error.hpp"
#include "models/library/checks.hpp"
#include "models/library/known_matrices.hpp"
#include "models/library/linear_algebra.hpp"
#include "models/library/scalar_math.hpp"

namespace warpfrog {
namespace {

// The eigenvalues of [0 A; A' 0] are plus and minus the singular values, and its eigenvectors stack u on v.
// Going through A' * A instead would lose half the digits.
Svd square_svd(const Value& matrix) {
  const int size = matrix.rows();
  const Eigendecomposition eigen = eigendecompose_symmetric(tabulate_symmetric(
      2 * size, [&](int i, int j) { return i >= size && j < size ? matrix(j, i - size) : 0; }));
  const int last = 2 * size - 1;
  const auto half = [&](int first_row) {
    return tabulate(size, size, [&](int i, int j) {
      return std::numbers::sqrt2 * eigen.vectors(first_row + i, last - j);
    });
  };
  return {half(0),
          tabulate(
              size, 1, [&](int i, int) { return eigen.values[last - i]; }, Kind::vector),
          half(size)};
}

// A singular value counts as zero if it is within `roundings` times the usual rounding error.
Value invert_singular_values(const Value& matrix, double roundings) {
  const Svd factors = svd(matrix);
  const Real negligible = factors.values[0] * std::numeric_limits<double>::epsilon() * roundings *
                          std::max(matrix.rows(), matrix.cols());
  const Value scaled = tabulate(factors.v.rows(), factors.v.cols(), [&](int i, int j) {
    return select(factors.values[j] <= negligible, 0, factors.v(i, j) / factors.values[j]);
  });
  return multiply(scaled, transpose(factors.u));
}

Value identity_less(const Value& matrix) {
  return tabulate(matrix.rows(), matrix.cols(),
                  [&](int i, int j) { return (i == j ? 1 : 0) - matrix(i, j); });
}

}  // namespace

Householder::Householder(const Value& matrix) : upper_(matrix) {
  const int rows = matrix.rows();
  for (int k = 0; k < std::min(rows, matrix.cols()); ++k) {
    const std::span<Real> below = upper_.mutable_elements().subspan(k + k * rows, rows - k);
    const Real norm = sqrt(dot_self(below));
    // The pivot's sign is chosen to avoid cancellation in the reflection's direction.
    const Real pivot = select(below[0] < 0, norm, -norm);
    Reflection reflection{{below.begin(), below.end()}, 0};
    reflection.direction[0] -= pivot;
    reflection.scale = select(norm == 0, 0, inv(pivot * reflection.direction[0]));
    std::ranges::fill(below, 0);
    below[0] = pivot;
    reflection.apply(upper_, k + 1);
    reflections_.push_back(std::move(reflection));
  }
}

void Householder::Reflection::apply(Value& matrix, int first_column) const {
  const std::size_t rows = matrix.rows();
  for (int j = first_column; j < matrix.cols(); ++j) {
    const std::span<Real> x = matrix.mutable_elements().subspan(j * rows, rows).last(direction.size());
    const Real weight = scale * dot(direction, x);
    for (std::size_t i = 0; i < x.size(); ++i) x[i] += weight * direction[i];
  }
}

Value Householder::times(Value b) const {
  for (auto reflection = reflections_.rbegin(); reflection != reflections_.rend(); ++reflection) {
    reflection->apply(b, 0);
  }
  return b;
}

Value Householder::transposed_times(Value b) const {
  for (const Reflection& reflection : reflections_) reflection.apply(b, 0);
  return b;
}

Qr qr(const Value& matrix, int columns) {
  const Householder factors(matrix);
  const Value& r = factors.upper();
  std::vector<Real> signs(columns, 1);
  for (int k = 0; k < std::min(columns, r.cols()); ++k) signs[k] = select(r(k, k) < 0, -1, 1);
  return {factors.times(tabulate(r.rows(), columns, [&](int i, int j) { return i == j ? signs[j] : 0; })),
          tabulate(columns, r.cols(), [&](int i, int j) { return i <= j ? signs[i] * r(i, j) : 0; })};
}

Eigendecomposition eigendecompose_symmetric(const Value& matrix) {
  require_symmetric(matrix, "the matrix");
  if (matrix.size() == 0) return {matrix, Value::vector({})};
  if (matrix.is_known()) return known_eigendecomposition(matrix);
  dense::Eigenpairs pairs = dense::eigendecompose(as_dense(matrix));
  return {make_matrix(Kind::matrix, matrix.rows(), matrix.rows(), std::move(pairs.vectors)),
          Value::vector(std::move(pairs.values))};
}

Svd svd(const Value& matrix) {
  if (matrix.size() == 0) {
    return {Value(Kind::matrix, {matrix.rows(), 0}, {}), Value::vector({}),
            Value(Kind::matrix, {matrix.cols(), 0}, {})};
  }
  if (matrix.is_known()) return known_svd(matrix);
  if (matrix.rows() < matrix.cols()) {
    const Svd transposed = svd(transpose(matrix));
    return {transposed.v, transposed.values, transposed.u};
  }
  const Qr thin = qr(matrix, matrix.cols());
  const Svd inner = square_svd(thin.r);
  return {multiply(thin.q, inner.u), inner.values, inner.v};
}

// Singular vectors have no derivative where singular values are equal, as the zero ones are. So the inverse
// is taken of a constant copy, and its derivative at a fixed rank (Golub and Pereyra 1973) is added as a term
// of value 0.
Value generalized_inverse(const Value& matrix) {
  if (matrix.size() == 0) return transpose(matrix);
  if (matrix.is_known()) return invert_singular_values(matrix, 1);
  const int rows = matrix.rows(), cols = matrix.cols();
  const Value fixed = tabulate(rows, cols, [&](int i, int j) { return detach(matrix(i, j)); });
  const Value change = tabulate(rows, cols, [&](int i, int j) { return matrix(i, j) - fixed(i, j); });
  // The traced decomposition goes through a QR factor and a matrix of twice the order, and so rounds more.
  const Value inverse = invert_singular_values(fixed, 16);
  const Value turned = transpose(change);
  const Value within = multiply(multiply(inverse, change), inverse);
  const Value by_rows =
      multiply(multiply(tcrossprod(inverse), turned), identity_less(multiply(fixed, inverse)));
  const Value by_cols =
      multiply(multiply(identity_less(multiply(inverse, fixed)), turned), crossprod(inverse));
  return tabulate(cols, rows,
                  [&](int i, int j) { return inverse(i, j) - within(i, j) + by_rows(i, j) + by_cols(i, j); });
}

}  // namespace warpfrog
