// The operations that graph nodes apply. Any file may define more, as constants with static lifetime.
#pragma once

#include <initializer_list>
#include <span>
#include <string_view>

#include "models/graph/real.hpp"

namespace warpfrog {

constexpr int max_arity = 8;

struct Primitive {
  // How a kernel's source spells the operation.
  enum class Form {
    // `code` names a function of doubles in `warpfrog::math`, which the CPU calls lane by lane. It must
    // return in bounded time whatever its arguments, since both sides of a branch are evaluated.
    scalar_function,
    // `code` names a branch-free template in `warpfrog::math`, over a double or a vector of lanes.
    lane_function,
    // `code` is an expression in which {0}, {1} and so on stand for the operands.
    expression,
  };

  std::string_view code;
  Form form = Form::scalar_function;
  std::string_view header = "kernels/math/elementary.hpp";
  // The cost in multiply-adds, for the cost model and for choosing between storing and recomputing.
  int cost = 1;
  double (*evaluate)(const double* x) = nullptr;
  // The derivative of `result` by x[i]. It is asked only where x[i] depends on a parameter, and may throw
  // UserError. Null for a function whose derivative is zero.
  Real (*partial)(int i, const Real* x, Real result) = nullptr;
  // Whether the result is a truth value, which a kernel keeps as a mask.
  bool gives_mask = false;
  // Bit i is set where operand i is read as a truth value.
  unsigned mask_operands = 0;
  // Whether an operand that is not finite can have a partial of exactly zero, as in `select`.
  bool discards = false;
};

// Returns a known number if all operands are known, and otherwise a node of the current graph.
Real apply(const Primitive& primitive, std::span<const Real> operands);

inline Real apply(const Primitive& primitive, std::initializer_list<Real> operands) {
  return apply(primitive, std::span(operands.begin(), operands.size()));
}

}  // namespace warpfrog
