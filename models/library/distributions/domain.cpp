#include "models/library/distributions/domain.hpp"

#include <fmt/core.h>

#include "models/graph/graph.hpp"
#include "models/library/checks.hpp"

namespace warpfrog {
namespace {

// These results reach an end of their range only by rounding, which the formulas tolerate.
bool is_proportion(Real x) { return argument_of("inv_logit", x).has_value(); }
bool is_positive(Real x) { return argument_of("exp", x) || argument_of("sqrt", x) || is_proportion(x); }

bool stays_above(Real x, Real lower) {
  if (x.is_known() || !lower.is_literal()) return false;
  return lower.value() <= -domains::largest || (lower.value() <= domains::smallest && is_positive(x));
}

bool stays_below(Real x, Real upper) {
  if (x.is_known() || !upper.is_literal()) return false;
  return upper.value() >= domains::largest || (upper.value() >= domains::below_one && is_proportion(x));
}

// A kernel that compares with a subnormal number may be slow.
Real at_least(Real x, double lower) { return lower == domains::smallest ? x > 0 : x >= lower; }

Real contains(const Domain& domain, Real x, Strictness strictness) {
  if (x.is_known()) return domain.lower <= x.value() && x.value() <= domain.upper ? 1 : 0;
  const bool full = strictness == Strictness::full;
  const Real above = !full && stays_above(x, domain.lower) ? 1 : at_least(x, domain.lower);
  return above && (!full && stays_below(x, domain.upper) ? 1 : x <= domain.upper);
}

}  // namespace

void require_domain(const Parameter& parameter, Real x, Strictness strictness) {
  require_value(contains(parameter.domain, x, strictness), parameter.name, x, parameter.domain.description);
}

void require_domain(const Parameter& parameter, const Value& x, Strictness strictness) {
  if (x.is_scalar()) return require_domain(parameter, x.scalar(), strictness);
  for (int i = 0; i < x.size(); ++i) {
    require(contains(parameter.domain, x[i], strictness), [&] {
      return fmt::format("element {} of {} is {}, but must be {}", i + 1, parameter.name, to_string(x[i]),
                         parameter.domain.description);
    });
  }
}

void require_int_range(std::string_view what, Real x) {
  constexpr Domain range{"within the range of an int", std::numeric_limits<int>::min(),
                         std::numeric_limits<int>::max()};
  require_domain({what, range}, x);
}

Real is_below(Real x, Real lower) {
  if (stays_above(x, lower)) return 0;
  return lower.is_literal(domains::smallest) ? x <= 0 : x < lower;
}

Real is_above(Real x, Real upper) { return stays_below(x, upper) ? 0 : x > upper; }
Real is_at_most(Real x, Real lower) { return stays_above(x, lower) ? 0 : x <= lower; }
Real is_at_least(Real x, Real upper) { return stays_below(x, upper) ? 0 : x >= upper; }

std::optional<Real> argument_of(std::string_view function, Real x) {
  if (x.is_known() || Graph::current()->node(x.id()).primitive->code != function) return std::nullopt;
  return Graph::current()->operands(x.id())[0];
}

}  // namespace warpfrog
