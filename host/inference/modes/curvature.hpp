// The curvature of a log density, from differences of its gradient, and the mass that it implies. Everything
// here covers only the coordinates that are not held.
#pragma once

#include <vector>

#include "host/inference/modes/objective.hpp"

namespace warpfrog::modes {

// Replaces rough scales by those that give each row of the Hessian a norm of about 1.
Location with_natural_scales(Objective& objective, Location location);

// The Hessian of minus the log density, row by row, with each row and column multiplied by its scale. The
// gradients are taken `width` scales to either side of the point, or to one side at a wall.
std::vector<double> scaled_hessian(Objective& objective, const Location& location, double width);

struct Weight {
  double log_density;
  // Laplace's approximation, taking the point as the mode and every curvature as downward. At a typical draw
  // of a normal mode it falls short by half the dimension. Minus infinity at an invalid point.
  double log_mass;
  bool is_peak;  // the density is level there, and curves upward in no direction
  std::vector<double> scales;
};

// In many dimensions the determinant is an estimate, whose error is about half the root of their number.
Weight weigh(Objective& objective, Location location);

}  // namespace warpfrog::modes
