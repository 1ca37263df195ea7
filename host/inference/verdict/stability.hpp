// How small a leapfrog step must be for the sampler to reach nearly all of the posterior.
//
// The stiffness at a point is the root of the largest curvature there, in whitened coordinates, and leapfrog
// is unstable where the step times the stiffness exceeds 2. Chains seldom enter such a region, so neither
// their draws nor their divergences tell its mass. Subset simulation (Au and Beck 2001) does: it follows the
// stiffest draws into ever stiffer regions, with steps that are stable there.
#pragma once

#include <cstdint>
#include <vector>

#include "host/inference/adaptation/metric.hpp"
#include "host/inference/modes/objective.hpp"

namespace warpfrog {

// How many draws to start from, where a run has as many.
inline constexpr std::size_t draws_to_probe = 256;

// A step that exceeds the stable one by less than this factor is within the error of the probe.
inline constexpr double stable_step_error = 1.15;

// A stiff tail of one coordinate: at least `mass` of the posterior has `side * x` above `side * edge`.
struct StiffTail {
  std::size_t coordinate;
  double side;
  double edge;
  double mass;
};

struct Stability {
  double step = 0;  // stable in all of the posterior but the tolerable mass, or 0 if it is not known
  // The few that lie farthest from the draws. None where the run's step was clearly stable.
  std::vector<StiffTail> tails;
};

// `draws` is [draw][dimension], made with `step`. Its integers follow the metric's coordinates, and are held.
Stability probe_stability(modes::Objective& objective, const Metric& metric, const std::vector<double>& draws,
                          double step, double tolerable_mass, std::uint32_t seed);

}  // namespace warpfrog
