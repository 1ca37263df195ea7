// The primitives that the compiler itself recognises.
#pragma once

#include <span>

#include "models/graph/primitive.hpp"

namespace warpfrog::operations {

extern const Primitive input, negate, add, subtract, multiply, divide, square, times_or_zero, select;
extern const Primitive less_equal, logical_and, exp, shortcut;

// These take any number of operands. Those of `dot` are the pairs to multiply, one after another.
extern const Primitive sum, dot;

// The operands of a `block` node are its arguments, and the nodes after it are its results.
extern const Primitive block, block_result;

// Whether an adjoint can pass from such a node to its operands.
inline bool is_differentiable(const Primitive& primitive) {
  return primitive.partial != nullptr || &primitive == &block || &primitive == &block_result;
}

// The leaves of array nodes, and the sum of an array's rows.
extern const Primitive column, gather, array_total;

// Whether the primitive only adds its unknown operands and scales them by known ones.
bool is_linear(const Primitive& primitive, std::span<const Real> operands);

double evaluate(const Primitive& primitive, std::span<const double> x);

}  // namespace warpfrog::operations
