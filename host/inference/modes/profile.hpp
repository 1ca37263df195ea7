// The marginal distribution of one coordinate, by Laplace's approximation over the others at each of its
// values. Unlike any chain, it is as accurate deep in a funnel's neck as at its mouth.
#pragma once

#include <vector>

#include "host/inference/modes/objective.hpp"

namespace warpfrog::modes {

struct Slice {
  Point peak;
  double mass_beyond;  // the share of the marginal that lies beyond this slice
};

// `values` rise or fall, and should span the marginal. The climbs begin at `start`. Slices at which the
// density is not finite are left out.
std::vector<Slice> profile(Objective& objective, const Location& start, std::size_t coordinate,
                           const std::vector<double>& values);

}  // namespace warpfrog::modes
