#include "host/inference/verdict/stiffness.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/random/philox.hpp"
#include "kernels/samplers/metric.hpp"
#include "kernels/team.hpp"

namespace warpfrog::stiffness {

using modes::add_multiple, modes::dot, modes::Point;

Whitened::Whitened(modes::Objective& objective, const Metric& metric, double step)
    : objective_(objective),
      numbers_(metric.packed()),
      metric_{numbers_.data(), metric.dimension(), metric.rank()},
      size_(metric.dimension()),
      step_(step),
      first_direction_(size_) {
  RandomStream random(0, 0, 0);
  for (double& x : first_direction_) x = random.normal();
}

std::vector<Particle> Whitened::particles_at(const std::vector<double>& points) {
  // A batch is as large as the probe's set of particles, so that a device allocates for no larger one.
  constexpr std::size_t batch = 32;
  const std::size_t width = objective_.dimension(), count = points.size() / width;
  std::vector<Particle> particles;
  for (std::size_t first = 0; first < count; first += batch) {
    std::vector<Particle> some;
    for (std::size_t k = first; k < std::min(count, first + batch); ++k) {
      some.push_back({{&points[k * width], &points[k * width] + width}});
      whiten_position<double>(Solo(), metric_, some.back().position.data());
    }
    evaluate(some);
    measure(some);
    std::ranges::move(some, std::back_inserter(particles));
  }
  return particles;
}

Point Whitened::point_of(const Particle& particle) const {
  Point point = particle.position;
  colour_position<double>(Solo(), metric_, point.data());
  return point;
}

void Whitened::evaluate(std::vector<Particle>& particles) {
  const std::size_t width = objective_.dimension();
  points_.clear();
  for (const Particle& particle : particles) {
    points_.insert(points_.end(), particle.position.begin(), particle.position.end());
    colour_position<double>(Solo(), metric_, &points_[points_.size() - width]);
  }
  const Densities densities = objective_(points_);
  for (std::size_t k = 0; k < particles.size(); ++k) {
    Particle& particle = particles[k];
    particle.log_density = densities.log_densities[k];
    particle.gradient.assign(size_, 0);
    if (!std::isfinite(particle.log_density)) continue;
    std::copy_n(&densities.gradients[k * width], size_, particle.gradient.begin());
    whiten_gradient<double>(Solo(), metric_, particle.gradient.data());
  }
}

// Measures stiffness by power iteration from a fixed direction, so that it depends on the point alone. The
// differences span half a step, over which a kink is no stiffer than it is to the sampler.
void Whitened::measure(std::vector<Particle>& particles) {
  // Each iteration favours a direction twice as stiff as the rest by a factor of 16, in squared length.
  constexpr int power_iterations = 6;
  const double width = step_ / 2;
  std::vector<Point> directions(particles.size(), first_direction_);
  std::vector<Particle> beside(particles.size());
  for (Particle& particle : particles) particle.stiffness = 0;
  for (int iteration = 0; iteration < power_iterations; ++iteration) {
    for (std::size_t k = 0; k < particles.size(); ++k) {
      beside[k].position = particles[k].position;
      const double length = std::sqrt(dot(directions[k], directions[k]));
      if (length > 0) add_multiple(continuous(beside[k].position), width / length, directions[k]);
    }
    evaluate(beside);
    for (std::size_t k = 0; k < particles.size(); ++k) {
      if (!std::isfinite(beside[k].log_density)) {
        for (double& x : directions[k]) x = -x;
        continue;
      }
      directions[k] = particles[k].gradient;
      add_multiple(directions[k], -1, beside[k].gradient);
      particles[k].stiffness = std::sqrt(std::sqrt(dot(directions[k], directions[k])) / width);
    }
  }
}

}  // namespace warpfrog::stiffness
