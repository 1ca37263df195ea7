// Whether the place where a chain is stuck holds any mass, which must be known before the chain is moved.
#pragma once

#include <vector>

#include "host/inference/modes/objective.hpp"

namespace warpfrog::modes {

struct ChainPlace {
  Location location;
  // Climbs hold the integers fixed, so this adds the log mass of their other values.
  double log_integer_volume = 0;
};

struct StuckPlace {
  enum class Finding {
    real,              // the chain's own surroundings hold mass
    below_real_mode,   // they do not, but they lead up to a mode that does, and that is not the leader's
    negligible_mode,   // the chain is in a mode of its own, with no mass to speak of
    negligible_slope,  // it is on the way to the leader's mode, or to no mode
  };

  Finding finding;
  Location location;  // the peak of a mode, and otherwise the chain's own point
  double log_weight;  // the log of its mass over the leader's
};

// Each place is weighed twice with its full curvature, at the chain's point and at the top of a climb from
// there. The first also serves a density that has no mode, or a wide mode with a narrow one at its centre.
std::vector<StuckPlace> weigh_stuck(Objective& objective, const ChainPlace& leader,
                                    const std::vector<ChainPlace>& stuck);

}  // namespace warpfrog::modes
