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

std::string element_name(std::string_view name, Kind kind, std::span<const int> dims, int position) {
  if (dims.empty()) return std::string(name);
  const int rank = static_cast<int>(dims.size());
  std::vector<int> indexes(rank);
  for (int step = 0; step < rank; ++step) {
    const int axis = kind == Kind::matrix && step < 2 ? rank - 2 + step : rank - 1 - step;
    indexes[axis] = position % dims[axis] + 1;
    position /= dims[axis];
  }
  return std::string(name) + to_string(indexes);
}

void require_value(Real holds, std::string_view what, Real x, std::string_view expectation) {
  require(holds, [&] { return fmt::format("{} is {}, but must be {}", what, to_string(x), expectation); });
}

void require_element(Real holds, const Value& x, std::string_view name, int position,
                     std::string_view expectation) {
  require(holds, [&] {
    return fmt::format("{} is {}, but must be {}", element_name(name, x.kind(), x.dims(), position),
                       to_string(x[position]), expectation);
  });
}

void require_near(Real x, double target, std::string_view quantity, std::string_view name) {
  require(abs(x - target) <= constraint_tolerance, [&] {
    return fmt::format("{} of {} is {}, but must be {}", quantity, name, to_string(x), target);
  });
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

void require_lower_triangular(const Value& matrix, std::string_view what) {
  for (int j = 0; j < matrix.cols(); ++j) {
    for (int i = 0; i < std::min(j, matrix.rows()); ++i)
      require_element(matrix(i, j) == 0, matrix, what, i + j * matrix.rows(), "0");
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
