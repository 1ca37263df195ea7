// The values that an argument may take.
#pragma once

#include <optional>
#include <string_view>

#include "models/library/scalar_math.hpp"
#include "models/library/value.hpp"

namespace warpfrog {

struct Domain {
  std::string_view description;
  // The ends belong to the domain. An open end is the nearest double inside it.
  double lower;
  double upper;
  Kind kind = Kind::real;
};

namespace domains {

constexpr double smallest = std::numeric_limits<double>::denorm_min();
constexpr double largest = std::numeric_limits<double>::max();
constexpr double below_one = 1 - std::numeric_limits<double>::epsilon() / 2;

constexpr Domain number{"a number", negative_infinity, positive_infinity};
constexpr Domain finite{"finite", -largest, largest};
constexpr Domain positive{"positive and finite", smallest, largest};
constexpr Domain non_negative{"at least 0", 0, positive_infinity};
constexpr Domain finite_non_negative{"finite and at least 0", 0, largest};
constexpr Domain probability{"between 0 and 1", 0, 1};
constexpr Domain proportion{"strictly between 0 and 1", smallest, below_one};
constexpr Domain integer{"an integer", negative_infinity, positive_infinity, Kind::integer};
constexpr Domain count{"at least 0", 0, positive_infinity, Kind::integer};
constexpr Domain positive_count{"at least 1", 1, positive_infinity, Kind::integer};
constexpr Domain binary{"0 or 1", 0, 1, Kind::integer};

}  // namespace domains

struct Parameter {
  // The name that messages use, such as "the scale".
  std::string_view name;
  Domain domain;
};

// `bounds` skips the checks for infinity and NaN, which spoil a density and so reject the point anyway. A
// random variate could hide them, so it needs `full`.
enum class Strictness { bounds, full };

void require_domain(const Parameter& parameter, Real x, Strictness strictness = Strictness::bounds);
void require_domain(const Parameter& parameter, const Value& x, Strictness strictness = Strictness::bounds);

// Stan's integers have 32 bits.
void require_int_range(std::string_view what, Real x);

// These comparisons return a literal 0 where the way that x was computed shows them to be false.
Real is_below(Real x, Real lower);
Real is_above(Real x, Real upper);
Real is_at_most(Real x, Real lower);
Real is_at_least(Real x, Real upper);

// Returns u if x is the node `function(u)`.
std::optional<Real> argument_of(std::string_view function, Real x);

}  // namespace warpfrog
