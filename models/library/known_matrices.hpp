// Factorisations that pivot or iterate, which only a matrix of known numbers allows.
#pragma once

#include <vector>

#include "models/library/decompositions.hpp"

namespace warpfrog {

Value known_solve(const Value& a, const Value& b);
// Returns the pivots of the LU factorisation, signed so that their product is the determinant.
std::vector<Real> known_pivots(const Value& matrix);
Eigendecomposition known_eigendecomposition(const Value& symmetric);
Svd known_svd(const Value& matrix);

}  // namespace warpfrog
