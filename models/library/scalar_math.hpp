// Functions of Reals, beyond those of models/graph/real.hpp. Outside its domain each gives NaN.
#pragma once

#include <limits>
#include <span>
#include <vector>

#include "models/graph/real.hpp"

namespace warpfrog {

constexpr double positive_infinity = std::numeric_limits<double>::infinity();
constexpr double negative_infinity = -positive_infinity;
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

Real is_nan(Real x);
Real is_inf(Real x);
Real is_finite(Real x);

Real ceil(Real x);
Real round(Real x);
Real trunc(Real x);
Real fmod(Real a, Real b);

// `pow` uses fast forms for unknown numbers, which may be a few ulps off. `exact_pow` gives 8 for 2^3.
Real pow(Real base, Real exponent);
Real exact_pow(Real base, Real exponent);
Real cbrt(Real x);
Real hypot(Real a, Real b);

Real sin(Real x);
Real cos(Real x);
Real tan(Real x);
Real asin(Real x);
Real acos(Real x);
Real atan(Real x);
Real atan2(Real y, Real x);
Real sinh(Real x);
Real cosh(Real x);
Real tanh(Real x);
Real asinh(Real x);
Real acosh(Real x);
Real atanh(Real x);

Real log2(Real x);
Real log10(Real x);
Real log1m(Real x);
// a * log(b), but 0 where a is 0.
Real multiply_log(Real a, Real b);
Real logit(Real p);
Real log_inv_logit(Real x);
Real log1m_inv_logit(Real x);
// log(inv_logit(a) - inv_logit(b)).
Real log_inv_logit_diff(Real a, Real b);
Real log1m_exp(Real x);
Real log_diff_exp(Real a, Real b);

// Terms of minus infinity drop out of the value and the gradient.
Real log_sum_exp(Real a, Real b);
Real log_sum_exp(std::span<const Real> terms);
Real log_mix(Real weight, Real first, Real second);

// Returns the shift to subtract before exponentials: the largest term, or 0 if infinite. It has no gradient.
Real exponent_shift(std::span<const Real> terms);

// These reduce by balanced trees, so that each level runs as a loop. With no terms they give -inf, inf, 1.
Real maximum(std::span<const Real> terms);
Real minimum(std::span<const Real> terms);
Real product(std::span<const Real> terms);

Real dot_self(std::span<const Real> x);
std::vector<Real> cumulative_sum(std::span<const Real> x);

}  // namespace warpfrog
