#include "models/graph/graph.hpp"
#include "models/library/checks.hpp"
#include "models/library/elementwise.hpp"
#include "models/library/functions/functions.hpp"
#include "models/library/functions/integers.hpp"
#include "models/library/linear_algebra.hpp"
#include "models/library/scalar_math.hpp"

namespace warpfrog {
namespace {

constexpr std::string_view with_a_scalar =
    "int(int, int); real(real, real); vector(vector, real); vector(real, vector); row_vector(row_vector, "
    "real); row_vector(real, row_vector); matrix(matrix, real); matrix(real, matrix)";
constexpr std::string_view of_equal_shapes =
    "; vector(vector, vector); row_vector(row_vector, row_vector); matrix(matrix, matrix)";
constexpr std::string_view matrix_products =
    "; real(row_vector, vector); matrix(vector, row_vector); vector(matrix, vector); "
    "row_vector(row_vector, matrix); matrix(matrix, matrix)";

std::string joined(std::string_view a, std::string_view b) { return std::string(a).append(b); }

bool are_integers(Arguments x) { return x[0].kind() == Kind::integer && x[1].kind() == Kind::integer; }

Value arithmetic(Arguments x, BinaryFunction function) {
  if (!x[0].is_scalar() || !x[1].is_scalar()) return map(x[0], x[1], function);
  const Real result = function(x[0].scalar(), x[1].scalar());
  return are_integers(x) ? Value(checked_integer(result), Kind::integer) : Value(result);
}

// The result is exact for 32-bit operands: the division rounds by less than its distance from an integer.
Real quotient(Real a, Real b) {
  const Real nonzero = b != 0;
  require(nonzero, [] { return "an integer is divided by zero"; });
  return select(nonzero, trunc(a / b), 0);
}

Real remainder(Real a, Real b) { return a - b * quotient(a, b); }

Value divide_elements(Arguments x) {
  if (are_integers(x)) return arithmetic(x, quotient);
  if (x[0].is_scalar() || !x[1].is_scalar() || x[1].scalar().is_known()) return arithmetic(x, operator/);
  return map(x[0], inv(x[1].scalar()), operator*);
}

Value divide(Arguments x) {
  if (x[0].is_scalar() || x[1].is_scalar()) return divide_elements(x);
  return transpose(solve(transpose(x[1]), transpose(x[0])));
}

Value times(Arguments x) {
  return x[0].is_scalar() || x[1].is_scalar() ? arithmetic(x, operator*) : multiply(x[0], x[1]);
}

// An unknown integer exponent must give an exact power, which may become an integer again.
Value power(Arguments x) {
  const bool exact = x[1].kind() == Kind::integer && !x[1].is_known();
  return map(x[0], x[1], exact ? exact_pow : pow);
}

std::optional<Type> same_type(std::span<const Type> arguments) {
  return unary_type(arguments) ? std::optional(arguments[0]) : std::nullopt;
}

// Adds a unary function that returns integers for integers.
void add_closed_unary(Library& library, std::string name, UnaryFunction function) {
  library.add(std::move(name), "real(real), element by element, keeping integers", same_type,
              [function](Arguments x) {
                if (x[0].is_scalar()) return scalar_like(x[0], function(x[0].scalar()));
                if (x[0].kind() != Kind::integer) return map(x[0], function);
                std::vector<Real> result;
                for (const Real element : x[0].elements())
                  result.push_back(scalar_like(x[0], function(element)).scalar());
                return with_kind_of(x[0], std::move(result));
              });
}

void add_arithmetic(Library& library) {
  const std::string elementwise = joined(with_a_scalar, of_equal_shapes);
  library.add("add", elementwise, [](Arguments x) { return arithmetic(x, operator+); });
  library.add("subtract", elementwise, [](Arguments x) { return arithmetic(x, operator-); });
  library.add("elt_multiply", elementwise, [](Arguments x) { return arithmetic(x, operator*); });
  library.add("elt_divide", elementwise, divide_elements);
  library.add("multiply", joined(with_a_scalar, matrix_products), times);
  library.add("divide", joined(with_a_scalar, "; row_vector(row_vector, matrix); matrix(matrix, matrix)"),
              divide);
  library.add("mdivide_right", "row_vector(row_vector, matrix); matrix(matrix, matrix)", divide);
  library.add("mdivide_left", "vector(matrix, vector); matrix(matrix, matrix)",
              [](Arguments x) { return solve(x[0], x[1]); });
  library.add("int_divide", "int(int, int)", [](Arguments x) { return arithmetic(x, quotient); });
  library.add("modulus", "int(int, int)", [](Arguments x) { return arithmetic(x, remainder); });
  for (const char* name : {"pow", "elt_pow"}) {
    library.add(
        name, "real(real, real), element by element",
        [](std::span<const Type> types) { return binary_type(types, IntegerOperand::neither); }, power);
  }
}

void add_logic(Library& library) {
  // clang-format off
  const std::pair<const char*, BinaryFunction> operators[] = {
      {"logical_lt", operator<},  {"logical_lte", operator<=},
      {"logical_gt", operator>},  {"logical_gte", operator>=},
      {"logical_eq", operator==}, {"logical_neq", operator!=},
      {"logical_and", [](Real a, Real b) { return a != 0 && b != 0; }},
      {"logical_or", [](Real a, Real b) { return a != 0 || b != 0; }},
  };
  // clang-format on
  for (const auto& entry : operators) {
    library.add(entry.first, "int(real, real)", [function = entry.second](Arguments x) {
      return Value(function(x[0].scalar(), x[1].scalar()), Kind::integer);
    });
  }
  library.add("logical_negation", "int(real)",
              [](Arguments x) { return Value(x[0].scalar() == 0, Kind::integer); });
}

Value to_int(Arguments x) {
  std::vector<Real> result;
  for (const Real element : x[0].elements()) {
    const Real whole = trunc(element);
    require_value(abs(whole + 0.5) < 0x1p31, "the argument", element, "within the range of a 32-bit integer");
    result.push_back(checked_integer(whole));
  }
  return {Kind::integer, {x[0].dims().begin(), x[0].dims().end()}, std::move(result)};
}

std::optional<Type> to_int_type(std::span<const Type> arguments) {
  if (!unary_type(arguments) || own_rank(arguments[0].kind) > 0) return std::nullopt;
  return Type{Kind::integer, arguments[0].array_rank};
}

}  // namespace

void add_operators(Library& library) {
  add_arithmetic(library);
  add_logic(library);
  add_closed_unary(library, "minus", operator-);
  add_closed_unary(library, "plus", [](Real x) { return x; });
  add_closed_unary(library, "abs", abs);
  library.add("to_int", "int(real), element by element", to_int_type, to_int);
  library.add("transpose", "row_vector(vector); vector(row_vector); matrix(matrix)",
              [](Arguments x) { return transpose(x[0]); });
}

}  // namespace warpfrog
