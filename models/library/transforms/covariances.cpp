#include <fmt/core.h>

#include <algorithm>
#include <numbers>

#include "host/support/error.hpp"
#include "models/library/checks.hpp"
#include "models/library/linear_algebra.hpp"
#include "models/library/scalar_math.hpp"
#include "models/library/transforms/transform.hpp"

namespace warpfrog {
namespace {

using Numbers = Transform::Numbers;

int below_diagonal(int rows, int cols) {
  if (rows != cols) throw UserError(fmt::format("the matrix is {} by {}, but must be square", rows, cols));
  return rows * (rows - 1) / 2;
}

int lower_trapezoid(int rows, int cols) {
  if (rows < cols) throw UserError("a Cholesky factor must have at least as many rows as columns");
  return cols * (cols + 1) / 2 + (rows - cols) * cols;
}

// Stan lists the partial correlations of a factor by rows, and those of a whole matrix by columns.
enum class Order { by_rows, by_columns };

int position(Order order, int size, int i, int j) {
  return order == Order::by_rows ? i * (i - 1) / 2 + j : j * (2 * size - j - 1) / 2 + i - j - 1;
}

// log(sqrt(1 - tanh(x)^2)), which stays finite where tanh has rounded to 1.
Real log_sech(Real x) { return std::numbers::ln2 + x - log1p_exp(2 * x); }

// Each partial correlation takes its share of what is left of a row's unit length (Lewandowski, Kurowicka
// and Joe 2009). The Jacobian is that of the factor if they come by rows, and otherwise that of the matrix.
Value correlation_factor(std::span<const Real> free, int size, Order order, Numbers& log_jacobian) {
  Numbers factor(element_count({{size, size}}));
  for (int i = 0; i < size; ++i) {
    Real log_left = 0;
    for (int j = 0; j < i; ++j) {
      const Real x = free[position(order, size, i, j)];
      factor[i + j * size] = tanh(x) * exp(log_left);
      const Real log_shrinkage = log_sech(x);
      log_left += log_shrinkage;
      log_jacobian.push_back(Real::data((order == Order::by_rows ? i + 1 : size) - j) * log_shrinkage);
    }
    factor[i + i * size] = exp(log_left);
  }
  return make_matrix(Kind::matrix, size, size, std::move(factor));
}

Numbers free_correlations(const Value& factor, Order order) {
  const int size = factor.rows();
  Numbers free(below_diagonal(size, factor.cols()));
  for (int i = 0; i < size; ++i) {
    Real squares_after = square(factor(i, i));
    for (int j = i - 1; j >= 0; --j) {
      free[position(order, size, i, j)] = asinh(factor(i, j) / sqrt(squares_after));
      squares_after += square(factor(i, j));
    }
  }
  return free;
}

Value constrain_correlation(std::span<const Real> free, int size, int /*cols*/, Numbers& log_jacobian) {
  const Value rows = transpose(correlation_factor(free, size, Order::by_columns, log_jacobian));
  return tabulate_symmetric(size,
                            [&](int i, int j) { return i == j ? 1 : dot(column(rows, i), column(rows, j)); });
}

Value covariance_factor(std::span<const Real> free, int rows, int cols, Numbers& log_jacobian) {
  Numbers factor(element_count({{rows, cols}}));
  auto next = free.begin();
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < std::min(i + 1, cols); ++j, ++next) {
      factor[i + j * rows] = i == j ? exp(*next) : *next;
      if (i == j) log_jacobian.push_back(*next);
    }
  }
  return make_matrix(Kind::matrix, rows, cols, std::move(factor));
}

Numbers free_covariances(const Value& factor) {
  Numbers free;
  for (int i = 0; i < factor.rows(); ++i) {
    for (int j = 0; j < std::min(i + 1, factor.cols()); ++j)
      free.push_back(i == j ? log(factor(i, j)) : factor(i, j));
  }
  return free;
}

Value constrain_covariance(std::span<const Real> free, int size, int /*cols*/, Numbers& log_jacobian) {
  Numbers log_diagonal;
  const Value factor = covariance_factor(free, size, size, log_diagonal);
  for (int k = 0; k < size; ++k) log_jacobian.push_back(Real::data(size - k + 1) * log_diagonal[k]);
  log_jacobian.push_back(Real::data(size) * std::numbers::ln2);
  return tcrossprod(factor);
}

void require_factor(const Value& x, std::string_view name) {
  require_lower_triangular(x, name);
  for (int j = 0; j < x.cols(); ++j) {
    require_element(x(j, j) > 0, x, name, j + j * x.rows(), "positive");
  }
}

void require_correlation_factor(const Value& x, std::string_view name) {
  require_factor(x, name);
  const Value rows = transpose(x);
  for (int i = 0; i < x.rows(); ++i) {
    require_near(dot_self(column(rows, i)), 1, fmt::format("the squared norm of row {}", i + 1), name);
  }
}

void require_correlation(const Value& x, std::string_view name) {
  for (int i = 0; i < x.rows(); ++i) {
    require_element(abs(x(i, i) - 1) <= constraint_tolerance, x, name, i + i * x.rows(), "1");
  }
  cholesky(x, name);
}

}  // namespace

const Transform cholesky_factor_corr_transform{
    below_diagonal,
    [](std::span<const Real> free, int size, int, Numbers& log_jacobian) {
      return correlation_factor(free, size, Order::by_rows, log_jacobian);
    },
    [](const Value& x) { return free_correlations(x, Order::by_rows); }, require_correlation_factor};

const Transform corr_matrix_transform{
    below_diagonal, constrain_correlation,
    [](const Value& x) { return free_correlations(cholesky(x), Order::by_columns); }, require_correlation};

const Transform cholesky_factor_cov_transform{lower_trapezoid, covariance_factor, free_covariances,
                                              require_factor};

const Transform cov_matrix_transform{[](int rows, int cols) { return below_diagonal(rows, cols) + rows; },
                                     constrain_covariance,
                                     [](const Value& x) { return free_covariances(cholesky(x)); },
                                     [](const Value& x, std::string_view name) { cholesky(x, name); }};

}  // namespace warpfrog
