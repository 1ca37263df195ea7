#include "models/library/elementwise.hpp"

#include "models/library/checks.hpp"

namespace warpfrog {
namespace {

Kind without_integers(Kind kind) { return kind == Kind::integer ? Kind::real : kind; }

Type without_integers(const Type& type) { return {without_integers(type.kind), type.array_rank}; }

int total_rank(const Type& type) { return type.array_rank + own_rank(type.kind); }

// An array of integers that is paired with a matrix runs along rows, where the matrix runs down columns.
Value in_order_of(const Value& other, const Value& x) {
  if (other.kind() != Kind::matrix || x.kind() != Kind::integer) return x;
  const int rows = other.rows();
  const int cols = other.cols();
  std::vector<Real> elements;
  for (int start = 0; start < x.size(); start += rows * cols) {
    for (int j = 0; j < cols; ++j) {
      for (int i = 0; i < rows; ++i) elements.push_back(x[start + i * cols + j]);
    }
  }
  return shaped_like(other, std::move(elements));
}

const char* describe_binary(IntegerOperand integer) {
  if (integer == IntegerOperand::first) return "real(int, real), element by element";
  if (integer == IntegerOperand::second) return "real(real, int), element by element";
  return "real(real, real), element by element";
}

}  // namespace

void add_unary(Library& library, std::string name, UnaryFunction function) {
  library.add(std::move(name), "real(real), element by element", unary_type,
              [function](Arguments x) { return map(x[0], function); });
}

void add_binary(Library& library, std::string name, BinaryFunction function, IntegerOperand integer) {
  library.add(
      std::move(name), describe_binary(integer),
      [integer](std::span<const Type> arguments) { return binary_type(arguments, integer); },
      [function](Arguments x) { return map(x[0], x[1], function); });
}

std::optional<Type> unary_type(std::span<const Type> arguments) {
  if (arguments.size() != 1 || arguments[0].kind == Kind::tuple) return std::nullopt;
  return without_integers(arguments[0]);
}

std::optional<Type> binary_type(std::span<const Type> arguments, IntegerOperand integer) {
  if (arguments.size() != 2) return std::nullopt;
  const bool swapped = integer == IntegerOperand::first;
  const Type& a = arguments[swapped ? 1 : 0];
  const Type& b = arguments[swapped ? 0 : 1];
  if (a.kind == Kind::tuple || b.kind == Kind::tuple) return std::nullopt;
  if (integer != IntegerOperand::neither && b.kind != Kind::integer) return std::nullopt;
  if (a.is_scalar()) return without_integers(b);
  const bool paired = integer == IntegerOperand::neither ? without_integers(a) == without_integers(b)
                                                         : total_rank(a) == total_rank(b);
  if (b.is_scalar() || paired) return without_integers(a);
  return std::nullopt;
}

Value shaped_like(const Value& shape, std::vector<Real> elements) {
  return {without_integers(shape.kind()), {shape.dims().begin(), shape.dims().end()}, std::move(elements)};
}

Value map(const Value& a, const Value& b, BinaryFunction function) {
  if (b.is_scalar()) return map(a, [&](Real x) { return function(x, b.scalar()); });
  if (a.is_scalar()) return map(b, [&](Real x) { return function(a.scalar(), x); });
  require_same_dims(a, b);
  if (!is_short(a)) {
    const auto of_row = [&](std::span<const Value> row) {
      return function(row[0].scalar(), row[1].scalar());
    };
    if (auto rows = map_rows({{a, b}}, of_row)) return *rows;
  }
  const Value left = in_order_of(b, a);
  const Value right = in_order_of(a, b);
  std::vector<Real> result(a.size());
  for (int i = 0; i < a.size(); ++i) result[i] = function(left[i], right[i]);
  return shaped_like(a.kind() == Kind::integer ? b : a, std::move(result));
}

}  // namespace warpfrog
