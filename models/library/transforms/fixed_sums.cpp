// Vectors and matrices that sum to zero or to one. All start from Helmert's orthonormal contrasts.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/support/error.hpp"
#include "models/library/checks.hpp"
#include "models/library/elementwise.hpp"
#include "models/library/linear_algebra.hpp"
#include "models/library/scalar_math.hpp"
#include "models/library/transforms/transform.hpp"

namespace warpfrog {
namespace {

using Numbers = Transform::Numbers;

int one_fewer(int size) {
  if (size == 0) throw UserError("a simplex, a stochastic matrix or a sum-to-zero type must not be empty");
  return size - 1;
}

// Contrast k is this scale times a vector with 1 in the first k elements and -k in the next.
Real contrast_scale(int k) { return Real::data(1 / std::sqrt(k * (k + 1.0))); }

Numbers from_contrasts(std::span<const Real> contrasts) {
  Numbers x(contrasts.size() + 1);
  Real later = 0;
  for (int k = static_cast<int>(contrasts.size()); k > 0; --k) {
    const Real weight = contrasts[k - 1] * contrast_scale(k);
    x[k] = later - Real::data(k) * weight;
    later += weight;
  }
  x[0] = later;
  return x;
}

Numbers to_contrasts(std::span<const Real> x) {
  const Numbers totals = cumulative_sum(x);
  Numbers contrasts;
  for (int k = 1; k < std::ssize(x); ++k) {
    contrasts.push_back((totals[k - 1] - Real::data(k) * x[k]) * contrast_scale(k));
  }
  return contrasts;
}

// The isometric log-ratio transform (Egozcue et al. 2003).
Numbers to_simplex(std::span<const Real> free, Numbers& log_jacobian) {
  const Numbers logits = from_contrasts(free);
  const Real size = Real::data(static_cast<double>(logits.size()));
  const Real total = log_sum_exp(logits);
  log_jacobian.push_back(0.5 * log(size) - size * total);
  // The elements are written as exponentials, so that their logarithms cost nothing and stay finite.
  Numbers simplex;
  for (const Real logit : logits) simplex.push_back(exp(logit - total));
  return simplex;
}

// The matrix with `rows` rows whose columns are `function` of those of `matrix`.
template <class Function>
Value map_columns(const Value& matrix, int rows, Function function) {
  Numbers elements;
  for (int j = 0; j < matrix.cols(); ++j) {
    const Numbers mapped = function(column(matrix, j));
    elements.insert(elements.end(), mapped.begin(), mapped.end());
  }
  return make_matrix(Kind::matrix, rows, matrix.cols(), std::move(elements));
}

Value as_matrix(std::span<const Real> elements, int rows, int cols) {
  return make_matrix(Kind::matrix, rows, cols, {elements.begin(), elements.end()});
}

Numbers elements_of(const Value& x) { return {x.elements().begin(), x.elements().end()}; }

Value simplex_columns(const Value& free, Numbers& log_jacobian) {
  return map_columns(free, free.rows() + 1,
                     [&](std::span<const Real> x) { return to_simplex(x, log_jacobian); });
}

Value free_columns(const Value& simplexes) {
  return map_columns(map(simplexes, log), simplexes.rows() - 1, to_contrasts);
}

// In a sum-to-zero matrix, Stan puts the first row and the first column last.
Numbers from_rotated_contrasts(std::span<const Real> contrasts) {
  Numbers x = from_contrasts(contrasts);
  std::rotate(x.begin(), x.begin() + 1, x.end());
  return x;
}

Numbers to_rotated_contrasts(std::span<const Real> rotated) {
  Numbers x(rotated.begin(), rotated.end());
  std::rotate(x.begin(), x.end() - 1, x.end());
  return to_contrasts(x);
}

Value map_both_ways(const Value& matrix, int rows, int cols, Numbers (*function)(std::span<const Real>)) {
  return transpose(map_columns(transpose(map_columns(matrix, rows, function)), cols, function));
}

void require_column_sums(const Value& x, double target, std::string_view line, std::string_view name) {
  for (int j = 0; j < x.cols(); ++j) {
    require_near(sum(column(x, j)), target, fmt::format("the sum of {} {}", line, j + 1), name);
  }
}

void require_probabilities(const Value& x, std::string_view name) {
  for (int i = 0; i < x.size(); ++i) require_element(x[i] >= 0, x, name, i, "at least 0");
}

int fewer_rows(int rows, int cols) { return one_fewer(rows) * cols; }

}  // namespace

const Transform sum_to_zero_vector_transform{
    fewer_rows,
    [](std::span<const Real> free, int, int, Numbers&) { return Value::vector(from_contrasts(free)); },
    [](const Value& x) { return to_contrasts(x.elements()); },
    [](const Value& x, std::string_view name) { require_near(sum(x.elements()), 0, "the sum", name); }};

const Transform sum_to_zero_matrix_transform{
    [](int rows, int cols) { return one_fewer(rows) * one_fewer(cols); },
    [](std::span<const Real> free, int rows, int cols, Numbers&) {
      return map_both_ways(as_matrix(free, rows - 1, cols - 1), rows, cols, from_rotated_contrasts);
    },
    [](const Value& x) {
      return elements_of(map_both_ways(x, x.rows() - 1, x.cols() - 1, to_rotated_contrasts));
    },
    [](const Value& x, std::string_view name) {
      require_column_sums(x, 0, "column", name);
      require_column_sums(transpose(x), 0, "row", name);
    }};

const Transform simplex_transform{fewer_rows,
                                  [](std::span<const Real> free, int, int, Numbers& log_jacobian) {
                                    return Value::vector(to_simplex(free, log_jacobian));
                                  },
                                  [](const Value& x) { return elements_of(free_columns(x)); },
                                  [](const Value& x, std::string_view name) {
                                    require_near(sum(x.elements()), 1, "the sum", name);
                                    require_probabilities(x, name);
                                  }};

const Transform column_stochastic_transform{
    fewer_rows,
    [](std::span<const Real> free, int rows, int cols, Numbers& log_jacobian) {
      return simplex_columns(as_matrix(free, rows - 1, cols), log_jacobian);
    },
    [](const Value& x) { return elements_of(free_columns(x)); },
    [](const Value& x, std::string_view name) {
      require_column_sums(x, 1, "column", name);
      require_probabilities(x, name);
    }};

const Transform row_stochastic_transform{
    [](int rows, int cols) { return rows * one_fewer(cols); },
    [](std::span<const Real> free, int rows, int cols, Numbers& log_jacobian) {
      return transpose(simplex_columns(transpose(as_matrix(free, rows, cols - 1)), log_jacobian));
    },
    [](const Value& x) { return elements_of(transpose(free_columns(transpose(x)))); },
    [](const Value& x, std::string_view name) {
      require_column_sums(transpose(x), 1, "row", name);
      require_probabilities(x, name);
    }};

}  // namespace warpfrog
