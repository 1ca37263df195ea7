#include "models/library/distributions/structures.hpp"

#include <fmt/core.h>

#include "models/library/checks.hpp"

namespace warpfrog {

void Vectors::require_each(Constraint::Form form) const {
  for (int row = 0; row < count(); ++row) require_form(form, to_vector((*this)[row]), name_);
}

int common_rows(const Vectors& a, const Vectors& b) {
  const auto require_equal = [&](std::string_view what, int of_a, int of_b) {
    if (of_a == of_b) return;
    require_same_size(fmt::format("{} {}", what, a.name()), of_a, fmt::format("that of {}", b.name()), of_b);
  };
  if (a.is_array() && b.is_array()) require_equal("the number of vectors in", a.count(), b.count());
  const int rows = a.is_array() ? a.count() : b.count();
  if (rows > 0) require_equal("the size of", a.length(), b.length());
  return rows;
}

void require_form(Constraint::Form form, const Value& value, std::string_view name) {
  require_constraint({.form = form}, value, name);
}

void require_cholesky_factor(const Value& matrix, std::string_view name) {
  require_square(matrix, name);
  require_form(Constraint::Form::cholesky_factor_cov, matrix, name);
}

Value to_vector(std::span<const Real> elements) { return Value::vector({elements.begin(), elements.end()}); }

Value integer_array(std::vector<Real> elements) {
  const int size = static_cast<int>(elements.size());
  return {Kind::integer, {size}, std::move(elements)};
}

}  // namespace warpfrog
