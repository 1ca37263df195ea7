// Stan's 32-bit integers, which are held in Reals.
#pragma once

#include "models/library/value.hpp"

namespace warpfrog {

// Returns the result of integer arithmetic, after checking that it fits if it is known.
Real checked_integer(Real x);

// Makes a value of these elements with the sizes of `shape`. It holds integers if `shape` does.
Value with_kind_of(const Value& shape, std::vector<Real> elements);

// A scalar that is an integer if `source` holds integers.
Value scalar_like(const Value& source, Real x);

}  // namespace warpfrog
