// Sizes, and ends of slices, that depend on parameters.
//
// The trace needs every shape. Where one is not known, the smallest part of the program around it whose own
// result has a known shape is traced once for each value that the integer can take, as the sides of a branch.
// Densities and sums over slices have a cheaper way, in slices.cpp.
#pragma once

#include <cmath>

#include "models/graph/graph.hpp"
#include "models/stan/syntax/tree.hpp"

namespace warpfrog::stan {

// An integer as `slope * base + offset`.
struct Affine {
  Real base;
  double slope = 1, offset = 0;
};

// Looks through sums and products with known numbers. The slope of a known number is 0.
Affine affine_form(Real x);

// An integer that the path being traced holds at one value.
struct Pin {
  const Expression* expression;
  // How many calls were under way when it was evaluated.
  std::size_t calls;
  Real unknown;
  double value = 0;
  // The value stands for all those beyond it too, which is right only if no shape depends on which they are.
  bool is_edge = false;
  bool is_used = false;
};

class UnknownShape : public Untraceable {
 public:
  UnknownShape(Pin pin, int largest_size)
      : Untraceable("this size or end of a slice depends on a parameter or a random number"),
        pin(pin),
        largest_size(largest_size) {}

  Pin pin;
  // Of the container that it cuts, or else of any at hand.
  int largest_size;
};

struct Interval {
  double low = -HUGE_VAL, high = HUGE_VAL;
};

// Whether that argument of a built-in function decides the shape of its result, or which part it takes.
bool is_shape_argument(const Expression& call, std::size_t position);

}  // namespace warpfrog::stan
