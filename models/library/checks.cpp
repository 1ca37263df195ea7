#include "models/library/checks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/graph/graph.hpp"

namespace warpfrog {

std::string to_string(Real x) { return x.is_known() ? fmt::format("{}", x.value()) : "unknown"; }

std::string to_string(std::span<const int> dims) {
  std::string sizes;
  for (const int size : dims) sizes += (sizes.empty() ? "" : ", ") + std::to_string(size);
  return "[" + sizes + "]";
}

void require_value(Real holds, std::string_view what, Real x, std::string_view expectation) {
  require(holds, [&] { return fmt::format("{} is {}, but must be {}", what, to_string(x), expectation); });
}

void require_same_size(std::string_view what, int size, std::string_view other, int other_size) {
  if (size != other_size) {
    throw UserError(fmt::format("{} ({}) must match {} ({})", what, size, other, other_size));
  }
}

void require_same_dims(const Value& a, const Value& b) {
  if (!std::ranges::equal(a.dims(), b.dims())) {
    throw UserError(fmt::format("the sizes {} and {} must match", to_string(a.dims()), to_string(b.dims())));
  }
}

void require_elements(const Value& value, std::string_view what) {
  if (value.size() == 0) throw UserError(fmt::format("{} must not be empty", what));
}

void require_square(const Value& matrix, std::string_view what) {
  if (matrix.rows() != matrix.cols()) {
    throw UserError(fmt::format("{} is {} by {}, but must be square", what, matrix.rows(), matrix.cols()));
  }
}

void require_symmetric(const Value& matrix, std::string_view what) {
  require_square(matrix, what);
  for (int j = 0; j < matrix.cols(); ++j) {
    for (int i = 0; i < j; ++i) {
      const Real upper = matrix(i, j);
      const Real lower = matrix(j, i);
      if (identical(upper, lower)) continue;
      require(abs(upper - lower) <= constraint_tolerance, [&] {
        return fmt::format("{0} must be symmetric, but its element [{1}, {2}] is {3} and [{2}, {1}] is {4}",
                           what, i + 1, j + 1, to_string(upper), to_string(lower));
      });
    }
  }
}

int size_argument(const Value& size) {
  const int result = size.known_integer();
  return element_count({&result, 1});
}

void require_range(int first, int count, int size) {
  if (count < 0) throw UserError(fmt::format("the count is {}, but must not be negative", count));
  if (first >= 1 && first - 1 <= size - count) return;
  if (count == 1) throw UserError(fmt::format("index {} is out of range for size {}", first, size));
  throw UserError(fmt::format("{} elements from index {} are out of range for size {}", count, first, size));
}

}  // namespace warpfrog
