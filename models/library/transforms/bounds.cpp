#include "models/library/transforms/bounds.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/graph/graph.hpp"
#include "models/library/checks.hpp"
#include "models/library/scalar_math.hpp"

namespace warpfrog {
namespace {

// A bound, an offset or a multiplier, for each element of a variable.
class Setting {
 public:
  Setting(const std::optional<Value>& given, Real absent, std::span<const int> dims)
      : value_(given.value_or(absent)) {
    const auto own = value_.dims();
    if (own.size() > dims.size() || !std::ranges::equal(own, dims.last(own.size()))) {
      throw UserError(fmt::format("a bound, offset or multiplier has sizes {}, but its variable has {}",
                                  to_string(own), to_string(dims)));
    }
  }

  Real operator[](int position) const { return value_[position % value_.size()]; }

 private:
  Value value_;
};

struct Mapped {
  Real value;
  Real log_jacobian = 0;
};

// Evaluates both alternatives only if the condition is not known.
template <class Yes, class No>
Mapped choose(Real condition, Yes yes, No no) {
  if (condition.is_known()) return condition.value() != 0 ? yes() : no();
  const Mapped a = yes();
  const Mapped b = no();
  return {select(condition, a.value, b.value), select(condition, a.log_jacobian, b.log_jacobian)};
}

Mapped between(Real x, Real lower, Real upper) {
  const Real width = upper - lower;
  require(width > 0, [&] {
    return fmt::format("the lower bound is {}, but must be below the upper bound, {}", to_string(lower),
                       to_string(upper));
  });
  const Real value = lower + width * inv_logit(x);
  return {value, log(width) + (x - 2 * log1p_exp(x))};
}

Mapped bounded(Real x, Real lower, Real upper) {
  const Real no_upper = upper == positive_infinity;
  return choose(
      lower == negative_infinity,
      [&] {
        return choose(
            no_upper, [&] { return Mapped{x}; },
            [&] {
              return Mapped{upper - exp(x), x};
            });
      },
      [&] {
        return choose(
            no_upper,
            [&] {
              return Mapped{lower + exp(x), x};
            },
            [&] { return between(x, lower, upper); });
      });
}

Real unbounded(Real x, Real lower, Real upper) {
  const Real no_lower = lower == negative_infinity;
  const Real no_upper = upper == positive_infinity;
  const Real above = log(x - lower);
  const Real below = log(upper - x);
  return select(no_lower, select(no_upper, x, below), select(no_upper, above, above - below));
}

Mapped scaled(Real x, Real offset, Real multiplier) {
  require_value(multiplier > 0, "the multiplier", multiplier, "positive");
  return {offset + multiplier * x, log(multiplier)};
}

// The two numbers that define each element's map.
struct Settings {
  Settings(const Constraint& constraint, std::span<const int> dims)
      : affine(constraint.offset || constraint.multiplier),
        first(affine ? Setting(constraint.offset, 0, dims)
                     : Setting(constraint.lower, negative_infinity, dims)),
        second(affine ? Setting(constraint.multiplier, 1, dims)
                      : Setting(constraint.upper, positive_infinity, dims)) {}

  bool affine;
  Setting first, second;
};

void require_bound(const Value& value, std::string_view name, const std::optional<Value>& given, bool lower) {
  if (!given) return;
  const Setting bounds(given, 0, value.dims());
  for (int i = 0; i < value.size(); ++i) {
    const Real bound = bounds[i];
    require(lower ? value[i] >= bound : value[i] <= bound, [&] {
      return fmt::format("{} is {}, but must be at {} {}", element_name(name, value.kind(), value.dims(), i),
                         to_string(value[i]), lower ? "least" : "most", to_string(bound));
    });
  }
}

}  // namespace

std::vector<Real> constrain_elements(const Constraint& constraint, std::span<const int> dims,
                                     std::span<const Real> free, std::vector<Real>& log_jacobian) {
  const Settings settings(constraint, dims);
  std::vector<Real> elements(free.size());
  for (int i = 0; i < std::ssize(free); ++i) {
    const Mapped mapped =
        (settings.affine ? scaled : bounded)(free[i], settings.first[i], settings.second[i]);
    elements[i] = mapped.value;
    if (!mapped.log_jacobian.is_literal(0)) log_jacobian.push_back(mapped.log_jacobian);
  }
  return elements;
}

std::vector<Real> unconstrain_elements(const Constraint& constraint, const Value& value) {
  const Settings settings(constraint, value.dims());
  std::vector<Real> free(value.size());
  for (int i = 0; i < value.size(); ++i) {
    const Real first = settings.first[i];
    const Real second = settings.second[i];
    free[i] = settings.affine ? (value[i] - first) / second : unbounded(value[i], first, second);
  }
  return free;
}

void require_bounds(const Constraint& constraint, const Value& value, std::string_view name) {
  require_bound(value, name, constraint.lower, true);
  require_bound(value, name, constraint.upper, false);
}

}  // namespace warpfrog
