// Functions of scalars, applied to each element of a container.
#pragma once

#include <string>
#include <vector>

#include "models/library/library.hpp"
#include "models/library/rows.hpp"

namespace warpfrog {

using UnaryFunction = Real (*)(Real);
using BinaryFunction = Real (*)(Real, Real);

// The operand of a binary function that must be an int, or an array of them.
enum class IntegerOperand { neither, first, second };

void add_unary(Library& library, std::string name, UnaryFunction function);
void add_binary(Library& library, std::string name, BinaryFunction function,
                IntegerOperand integer = IntegerOperand::neither);

// These return the result type of a unary or binary function, or nothing if it refuses the arguments.
std::optional<Type> unary_type(std::span<const Type> arguments);
std::optional<Type> binary_type(std::span<const Type> arguments, IntegerOperand integer);

// A value with the sizes of `shape`, in which integers have become reals.
Value shaped_like(const Value& shape, std::vector<Real> elements);

template <class Function = UnaryFunction>
Value map(const Value& x, Function function) {
  if (x.is_scalar()) return function(x.scalar());
  if (!is_short(x)) {
    if (auto rows = map_rows({&x, 1}, [&](std::span<const Value> row) { return function(row[0].scalar()); }))
      return *rows;
  }
  std::vector<Real> result;
  result.reserve(x.size());
  for (const Real element : x.elements()) result.push_back(function(element));
  return shaped_like(x, std::move(result));
}

// Each operand is a scalar, or has the sizes of the other.
Value map(const Value& a, const Value& b, BinaryFunction function);

}  // namespace warpfrog
