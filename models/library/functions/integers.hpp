// Stan's 32-bit integers, which are held in Reals.
#pragma once

#include "models/library/value.hpp"

namespace warpfrog {

// The result of integer arithmetic. If it is known, it must fit.
Real checked_integer(Real x);

// The elements, with the sizes of `shape`, as integers if that holds integers.
Value with_kind_of(const Value& shape, std::vector<Real> elements);

// A scalar that is an integer if `source` holds integers.
Value scalar_like(const Value& source, Real x);

}  // namespace warpfrog
