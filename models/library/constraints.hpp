// Stan 2.39's maps between declared types and unconstrained numbers.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "models/library/value.hpp"

namespace warpfrog {

struct Constraint {
  enum class Form {
    elementwise,
    simplex,
    ordered,
    positive_ordered,
    unit_vector,
    sum_to_zero_vector,
    sum_to_zero_matrix,
    row_stochastic_matrix,
    column_stochastic_matrix,
    cholesky_factor_corr,
    cholesky_factor_cov,
    corr_matrix,
    cov_matrix,
  };

  Form form = Form::elementwise;
  // For the elementwise form: each is a scalar, or has the shape of the variable or of its entries.
  std::optional<Value> lower = {}, upper = {}, offset = {}, multiplier = {};
};

// `kind` and `dims` are as in Value, and not those of a tuple.
int unconstrained_size(Constraint::Form form, Kind kind, std::span<const int> dims);

// Appends the terms of the log Jacobian determinant to `log_jacobian`.
Value constrain(const Constraint& constraint, Kind kind, std::vector<int> dims, std::span<const Real> free,
                std::vector<Real>& log_jacobian);

// Inverts `constrain`, for known numbers that pass `require_constraint`.
std::vector<double> unconstrain(const Constraint& constraint, const Value& value);

// Inverts `constrain`, for numbers that need not be known.
std::vector<Real> free_numbers(const Constraint& constraint, const Value& value);

// The message names the element, its value and what it should be.
void require_constraint(const Constraint& constraint, const Value& value, std::string_view name);

}  // namespace warpfrog
