// Checks of arguments. A wrong size throws UserError, and a wrong value goes to `require`.
// `what` names the argument in the message: "the covariance matrix".
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "models/library/value.hpp"

namespace warpfrog {

// How far a sum, a norm or a mirrored element may be from its exact value, as in Stan.
constexpr double constraint_tolerance = 1e-8;

// Formats the number, or gives "unknown" if it is not known.
std::string to_string(Real x);
// Formats sizes as "[3, 2]".
std::string to_string(std::span<const int> dims);

// Names the element at `position` of a value of this kind and these sizes, as "x[2, 3]".
std::string element_name(std::string_view name, Kind kind, std::span<const int> dims, int position);

// The message is "`what` is `x`, but must be `expectation`".
void require_value(Real holds, std::string_view what, Real x, std::string_view expectation);

// The message is "name[i, j] is x, but must be " and then `expectation`.
void require_element(Real holds, const Value& x, std::string_view name, int position,
                     std::string_view expectation);

// Allows `constraint_tolerance`. The message is "`quantity` of `name` is x, but must be `target`".
void require_near(Real x, double target, std::string_view quantity, std::string_view name);

void require_same_size(std::string_view what, int size, std::string_view other, int other_size);
void require_same_dims(const Value& a, const Value& b);
void require_elements(const Value& value, std::string_view what);
void require_square(const Value& matrix, std::string_view what);
void require_lower_triangular(const Value& matrix, std::string_view what);
void require_symmetric(const Value& matrix, std::string_view what);

// Returns the size, which must be known and not negative.
int size_argument(const Value& size);

// Requires the `count` elements that start at `first`, counting from 1, to lie within `size`.
void require_range(int first, int count, int size);

}  // namespace warpfrog
