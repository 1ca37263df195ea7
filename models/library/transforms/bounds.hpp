// The elementwise form of a constraint: bounds, or an offset and a multiplier.
#pragma once

#include "models/library/constraints.hpp"

namespace warpfrog {

std::vector<Real> constrain_elements(const Constraint& constraint, std::span<const int> dims,
                                     std::span<const Real> free, std::vector<Real>& log_jacobian);
std::vector<Real> unconstrain_elements(const Constraint& constraint, const Value& value);
void require_bounds(const Constraint& constraint, const Value& value, std::string_view name);

}  // namespace warpfrog
