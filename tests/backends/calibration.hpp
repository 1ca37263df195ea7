// Simulation-based calibration (Talts et al. 2018) of a sampler on a funnel. Parameters are drawn from the
// prior and data from them, so their rank among a correct sampler's draws is uniform.
#pragma once

#include "kernels/samplers/launch.hpp"

namespace warpfrog {

struct Calibration {
  Tuning tuning;
  // The planted bias. Every way back then fails, so no step is ever found irreversible.
  bool hides_the_way_back = false;
};

// How far the ranks of the funnel's scale are from uniform, in standard errors.
struct RankErrors {
  double location;
  double spread;
};

RankErrors calibrate_nuts(const Calibration& calibration);
RankErrors calibrate_hmc(const Calibration& calibration);

}  // namespace warpfrog
