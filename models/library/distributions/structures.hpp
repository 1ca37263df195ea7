// What the distributions of vectors and matrices share.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "models/library/constraints.hpp"

namespace warpfrog {

// An argument that is one vector, which serves every row, or an array with a vector for each row.
class Vectors {
 public:
  Vectors(const Value& value, std::string_view name) : value_(value), name_(name) {}

  std::string_view name() const { return name_; }
  bool is_array() const { return value_.array_rank() > 0; }
  int count() const { return is_array() ? value_.dims().front() : 1; }
  int length() const { return value_.dims().back(); }

  std::span<const Real> operator[](int row) const {
    return value_.elements().subspan(is_array() ? static_cast<std::size_t>(row) * length() : 0, length());
  }

  void require_each(Constraint::Form form) const;

 private:
  const Value& value_;
  std::string_view name_;
};

// Checks that the counts and lengths agree, and returns the number of rows.
int common_rows(const Vectors& a, const Vectors& b);

void require_form(Constraint::Form form, const Value& value, std::string_view name);
// Requires the matrix to be square and lower triangular, with a positive diagonal.
void require_cholesky_factor(const Value& matrix, std::string_view name);

Value to_vector(std::span<const Real> elements);
Value integer_array(std::vector<Real> elements);

// Returns a size as data rather than a literal, because sizes vary with the data.
inline Real size_as_real(std::size_t size) { return Real::data(static_cast<double>(size)); }

// `option(index - 1)`, for an index from 1 to `count` that may be unknown.
template <class Option>
Real choose_by(Real index, int count, Option option) {
  if (index.is_known()) {
    const bool valid = index.value() >= 1 && index.value() <= count;
    return valid ? option(static_cast<int>(index.value()) - 1) : 0;
  }
  std::vector<Real> terms(count);
  for (int k = 0; k < count; ++k) terms[k] = select(index == Real::data(k + 1), option(k), 0);
  return sum(terms);
}

}  // namespace warpfrog
