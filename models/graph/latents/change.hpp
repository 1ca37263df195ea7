// A change of variables that comes before the map, and gives the density a shape that the map can use.
#pragma once

#include "models/graph/graph.hpp"

namespace warpfrog::latents {

struct Change {
  // The same distribution in the new variables.
  Graph log_density;
  // Takes the new variables to the old, and then gives the log Jacobian.
  Graph undo;
  // Takes the old variables to the new.
  Graph make;
};

}  // namespace warpfrog::latents
