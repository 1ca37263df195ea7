// The constraints that tie the elements of one vector or matrix together.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "models/library/value.hpp"

namespace warpfrog {

// A transform treats a vector as a matrix of one column.
struct Transform {
  using Numbers = std::vector<Real>;

  // Throws UserError for sizes that the type cannot have.
  int (*free_size)(int rows, int cols);
  Value (*constrain)(std::span<const Real> free, int rows, int cols, Numbers& log_jacobian);
  Numbers (*unconstrain)(const Value& x);
  void (*require)(const Value& x, std::string_view name);
};

extern const Transform ordered_transform;
extern const Transform positive_ordered_transform;
extern const Transform unit_vector_transform;

extern const Transform sum_to_zero_vector_transform;
extern const Transform sum_to_zero_matrix_transform;
extern const Transform simplex_transform;
extern const Transform row_stochastic_transform;
extern const Transform column_stochastic_transform;

extern const Transform cholesky_factor_corr_transform;
extern const Transform cholesky_factor_cov_transform;
extern const Transform corr_matrix_transform;
extern const Transform cov_matrix_transform;

}  // namespace warpfrog
