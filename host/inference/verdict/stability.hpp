// How small a leapfrog step must be for the sampler to reach nearly all of the posterior.
//
// Chains seldom enter a region that is too stiff for their step, so neither their draws nor their divergences
// tell its mass. Subset simulation (Au and Beck 2001) does: it follows the stiffest draws into ever stiffer
// regions, with steps that are stable there.
#pragma once

#include <cstdint>
#include <vector>

#include "host/inference/adaptation/metric.hpp"
#include "host/inference/modes/search.hpp"

namespace warpfrog {

// The probe starts from this many draws, or from all if the run has fewer.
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
  // The few stiff tails that lie farthest from the draws, or none if the run's step was clearly stable.
  std::vector<StiffTail> tails;

  bool is_exceeded_by(double run_step) const { return step > 0 && run_step > stable_step_error * step; }
};

namespace stiffness {

// `draws` is [draw][dimension], and was made with `step`. Each draw's integers come last and stay fixed.
Stability probe(modes::Objective& objective, const Metric& metric, std::span<const modes::Axis> axes,
                const std::vector<double>& draws, double step, double tolerable_mass, std::uint32_t seed);

}  // namespace stiffness
}  // namespace warpfrog
