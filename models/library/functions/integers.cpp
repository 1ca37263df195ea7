#include "models/library/functions/integers.hpp"

#include <cstdint>
#include <limits>

#include "models/library/checks.hpp"

namespace warpfrog {

Real checked_integer(Real x) {
  if (!x.is_known()) return x;
  const double value = x.value();
  const bool fits =
      value >= std::numeric_limits<std::int32_t>::min() && value <= std::numeric_limits<std::int32_t>::max();
  if (!fits) require_value(0, "the result", x, "within the range of a 32-bit integer");
  // Integers have no negative zero. An overflow gets here only in a branch that is then rejected.
  if (!fits || value == 0) return x.is_literal() ? Real(0) : Real::data(0);
  return x;
}

Value with_kind_of(const Value& shape, std::vector<Real> elements) {
  return {shape.kind(), {shape.dims().begin(), shape.dims().end()}, std::move(elements)};
}

Value scalar_like(const Value& source, Real x) {
  return source.kind() == Kind::integer ? Value(checked_integer(x), Kind::integer) : Value(x);
}

}  // namespace warpfrog
