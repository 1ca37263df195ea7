// Maximises a log density from many starts at once, by L-BFGS (Nocedal and Wright 2006, chapter 7). The
// climbs are independent, and share only the batches in which their points are evaluated.
#pragma once

#include <vector>

#include "host/inference/modes/objective.hpp"

namespace warpfrog::modes {

struct ClimbOptions {
  int most_evaluations = 200;  // of each climb
  double tolerance = 1e-4;     // the rise in the log density that is not worth another step
  std::size_t memory = 6;      // how many of its last steps shape a climb's model of the curvature
};

struct Climb {
  enum class End {
    converged,   // the last steps rose by less than the tolerance, and the next promises no more
    stalled,     // no step rises, as at a kink, at a wall or at the limit of rounding
    unfinished,  // it was still rising, perhaps without bound
    invalid,     // the start has no finite density and gradient
  };

  Location top;  // the highest point, with the scales that the climb has learnt
  double log_density;
  End end;
};

// The first step of a climb is at most one scale long in each coordinate.
std::vector<Climb> climb(Objective& objective, std::vector<Location> starts,
                         const ClimbOptions& options = {});

}  // namespace warpfrog::modes
