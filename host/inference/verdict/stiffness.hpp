// The posterior as the sampler sees it, in the metric's whitened coordinates, and its stiffness there: the
// root of the largest curvature. Leapfrog is unstable where the step times the stiffness exceeds 2.
#pragma once

#include <span>
#include <vector>

#include "host/inference/adaptation/metric.hpp"
#include "host/inference/modes/objective.hpp"
#include "kernels/samplers/launch.hpp"

namespace warpfrog::stiffness {

struct Particle {
  modes::Point position;  // whitened coordinates, followed by the integers
  modes::Point gradient = {};
  double log_density = 0;
  double stiffness = 0;
};

class Whitened {
 public:
  // `step` is the sampler's.
  Whitened(modes::Objective& objective, const Metric& metric, double step);
  Whitened(const Whitened&) = delete;
  Whitened& operator=(const Whitened&) = delete;

  // The number of continuous coordinates.
  std::size_t size() const { return size_; }
  std::span<double> continuous(modes::Point& position) const { return {position.data(), size_}; }

  // `points` is [point][dimension]. The particles have all members filled in, and `point_of` converts back.
  std::vector<Particle> particles_at(const std::vector<double>& points);
  modes::Point point_of(const Particle& particle) const;

  // `evaluate` fills in the log densities and the gradients. `measure` then fills in the stiffness.
  void evaluate(std::vector<Particle>& particles);
  void measure(std::vector<Particle>& particles);

 private:
  modes::Objective& objective_;
  std::vector<double> numbers_;
  MetricView metric_;
  std::size_t size_;
  double step_;
  modes::Point first_direction_;
  std::vector<double> points_;
};

}  // namespace warpfrog::stiffness
