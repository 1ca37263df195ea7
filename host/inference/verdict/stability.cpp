#include "host/inference/verdict/stability.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <utility>

#include "kernels/random/philox.hpp"
#include "kernels/samplers/metric.hpp"
#include "kernels/team.hpp"

namespace warpfrog {
namespace stiffness {
namespace {

using modes::add_multiple, modes::dot, modes::Objective, modes::Point;

constexpr u32 purpose = 0x80000030U;

// The first level is the stiffest eighth of the draws, and each later one the stiffest quarter of the states
// that the particles pass through.
constexpr std::size_t particle_count = 32;

// Particles enter a neck slowly, so few moves understate its stiffness. They are enough to clear a step that
// exceeds the stable one by hardly anything, and any other gets many.
constexpr int few_moves = 4, many_moves = 18;

// Most particles take nearly the longest step that is stable at their level. Some take as little as this
// share of it, and can go far beyond.
constexpr double shortest_step_share = 0.1;

// A direction twice as stiff as the rest gains on them by 16 times in each, in squared length.
constexpr int power_iterations = 6;

// The duration of the particles' trajectories adapts to this rate, up to a number of steps.
constexpr double aimed_acceptance = 0.4;
constexpr double most_leapfrogs = 64;

// The largest product of step and stiffness. Long trajectories keep clear of the limit of 2. But where a
// short one leaves the stiff region, chains hop in and out of it before a slight instability has time to
// grow.
constexpr double stability_limit = 1.7, lenient_limit = 2.7, short_duration = 1.5;

constexpr std::size_t most_tails = 4;

// Whitened coordinates, followed by the integers.
struct Particle {
  Point position;
  Point gradient = {};
  double log_density = 0;
  double stiffness = 0;
};

class Probe {
 public:
  Probe(Objective& objective, const Metric& metric, double step, std::uint32_t seed)
      : objective_(objective),
        numbers_(metric.packed()),
        metric_{numbers_.data(), metric.dimension(), metric.rank()},
        size_(metric.dimension()),
        step_(step),
        random_(seed, 0, purpose),
        first_direction_(normals()) {}

  // Descends until the stiffest `mass` of the posterior is a fair share of a level.
  double stable_step(const std::vector<double>& draws, double mass, int moves) {
    const std::size_t width = objective_.dimension();
    states_.clear();
    for (std::size_t k = 0; k < draws.size() / width; ++k) {
      states_.push_back({{&draws[k * width], &draws[k * width] + width}});
      whiten_position<double>(Solo(), metric_, states_.back().position.data());
    }
    evaluate(states_);
    measure(states_);
    for (level_mass_ = 1;;) {
      std::ranges::stable_sort(states_, std::greater(), &Particle::stiffness);
      const auto count = static_cast<double>(states_.size());
      const std::size_t kept = level_mass_ == 1 ? (states_.size() + 7) / 8 : states_.size() / 4;
      const double place = mass / level_mass_ * count;
      if (2 * place >= static_cast<double>(kept)) {
        const double limit = duration_ < short_duration ? lenient_limit : stability_limit;
        return limit / states_[static_cast<std::size_t>(place)].stiffness;
      }
      level_mass_ *= static_cast<double>(kept) / count;
      descend(kept, moves);
    }
  }

  // Beyond the outer quartiles of the last level. They are ranked by their distance in sds of the draws.
  std::vector<StiffTail> tails(const std::vector<double>& draws) {
    const std::size_t width = objective_.dimension(), count = draws.size() / width;
    std::vector<Particle> states = std::move(states_);
    for (Particle& state : states) colour_position<double>(Solo(), metric_, state.position.data());
    std::multimap<double, StiffTail, std::greater<>> ranked;
    std::vector<double> values(states.size());
    for (std::size_t i = 0; i < size_; ++i) {
      double mean = 0, squares = 0;
      for (std::size_t k = 0; k < count; ++k) mean += draws[k * width + i] / static_cast<double>(count);
      for (std::size_t k = 0; k < count; ++k) squares += std::pow(draws[k * width + i] - mean, 2);
      for (const double side : {-1.0, 1.0}) {
        std::ranges::transform(states, values.begin(),
                               [&](const Particle& own) { return side * own.position[i]; });
        const auto quartile = values.end() - 1 - std::ssize(values) / 4;
        std::ranges::nth_element(values, quartile);
        if (squares > 0)
          ranked.insert(
              {(*quartile - side * mean) / std::sqrt(squares), {i, side, side * *quartile, level_mass_ / 4}});
        if (ranked.size() > most_tails) ranked.erase(std::prev(ranked.end()));
      }
    }
    std::vector<StiffTail> tails;
    for (const auto& entry : ranked) tails.push_back(entry.second);
    return tails;
  }

 private:
  std::span<double> continuous(Point& point) const { return {point.data(), size_}; }

  Point normals() {
    Point numbers(size_);
    for (double& x : numbers) x = random_.normal();
    return numbers;
  }

  // Replaces the states by draws from the region of the first `kept`. A third of the moves are warm-up.
  void descend(std::size_t kept, int moves) {
    std::vector<Particle> particles;
    for (std::size_t k = 0; k < particle_count; ++k) particles.push_back(states_[k * kept / particle_count]);
    const double threshold = states_[kept - 1].stiffness;
    states_.clear();
    for (int round = 0; round < moves; ++round) {
      move(particles, threshold);
      if (round >= moves / 3) states_.insert(states_.end(), particles.begin(), particles.end());
    }
  }

  void evaluate(std::vector<Particle>& particles) {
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

  // By power iteration from a fixed direction, so that the stiffness depends on the point alone. The
  // differences span half a step, over which a kink is no stiffer than it is to the sampler.
  void measure(std::vector<Particle>& particles) {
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

  // One transition of Hamiltonian Monte Carlo, on the posterior where it is at least as stiff as `threshold`.
  void move(std::vector<Particle>& particles, double threshold) {
    const double longest = std::min(step_, 0.7 / threshold);
    const int steps = static_cast<int>(std::clamp(std::ceil(duration_ / longest), 1.0, most_leapfrogs));
    const double step = std::min(longest, duration_ / steps);
    std::vector<Particle> proposals = particles;
    std::vector<Point> momenta;
    std::vector<double> own_steps;
    std::vector<double> allowances;  // the highest final energy that is accepted
    for (const Particle& particle : particles) {
      own_steps.push_back(step * std::pow(shortest_step_share, std::pow(random_.uniform(), 2)));
      momenta.push_back(normals());
      allowances.push_back(dot(momenta.back(), momenta.back()) / 2 - particle.log_density -
                           std::log(random_.uniform()));
    }
    for (int done = 0; done < steps; ++done) {
      for (std::size_t k = 0; k < proposals.size(); ++k) {
        add_multiple(momenta[k], own_steps[k] / 2, proposals[k].gradient);
        add_multiple(continuous(proposals[k].position), own_steps[k], momenta[k]);
      }
      evaluate(proposals);
      for (std::size_t k = 0; k < proposals.size(); ++k)
        add_multiple(momenta[k], own_steps[k] / 2, proposals[k].gradient);
    }
    measure(proposals);
    double accepted = 0;
    for (std::size_t k = 0; k < proposals.size(); ++k) {
      const double energy = dot(momenta[k], momenta[k]) / 2 - proposals[k].log_density;
      if (!(energy < allowances[k] && proposals[k].stiffness >= threshold)) continue;
      particles[k] = std::move(proposals[k]);
      ++accepted;
    }
    duration_ = steps * step * std::exp(2 * (accepted / particle_count - aimed_acceptance));
  }

  Objective& objective_;
  std::vector<double> numbers_;
  MetricView metric_;
  std::size_t size_;  // of the continuous part
  double step_;
  RandomStream random_;
  Point first_direction_;
  std::vector<double> points_;
  std::vector<Particle> states_;  // draws from the stiffest `level_mass_` of the posterior
  double level_mass_ = 1;
  double duration_ = 1;  // of a trajectory, which adapts
};

}  // namespace
}  // namespace stiffness

Stability probe_stability(modes::Objective& objective, const Metric& metric, const std::vector<double>& draws,
                          double step, double tolerable_mass, std::uint32_t seed) {
  stiffness::Probe probe(objective, metric, step, seed);
  const double rough = probe.stable_step(draws, tolerable_mass, stiffness::few_moves);
  if (step <= stable_step_error * rough) return {rough};
  const double thorough = probe.stable_step(draws, tolerable_mass, stiffness::many_moves);
  return {std::min(rough, thorough), probe.tails(draws)};
}

}  // namespace warpfrog
