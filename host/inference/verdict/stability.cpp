#include "host/inference/verdict/stability.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <utility>

#include "host/inference/modes/profile.hpp"
#include "host/inference/verdict/stiffness.hpp"
#include "kernels/random/philox.hpp"

namespace warpfrog::stiffness {
namespace {

using modes::add_multiple, modes::dot, modes::Point;

constexpr u32 purpose = 0x80000030U;

// The first level is the stiffest eighth of the draws, and each later one the stiffest quarter of the states
// that the particles pass through.
constexpr std::size_t particle_count = 32;

// Particles enter a neck slowly, so a few moves understate its stiffness. The probe first tries few moves,
// and repeats with many unless the step is within `stable_step_error` of the stable one.
constexpr int few_moves = 4, many_moves = 18;

// Most particles take nearly the longest step that is stable at their level. Some take as little as this
// share of it, and can go far beyond.
constexpr double shortest_step_share = 0.1;

// The particles' trajectory time adapts to this acceptance rate, up to `most_leapfrogs` steps.
constexpr double aimed_acceptance = 0.4;
constexpr double most_leapfrogs = 64;

// The largest product of step and stiffness. Long trajectories keep clear of the limit of 2. But where a
// short one leaves the stiff region, chains hop in and out of it before a slight instability has time to
// grow.
constexpr double stability_limit = 1.7, lenient_limit = 2.7, short_duration = 1.5;

constexpr std::size_t most_tails = 4;

// A neck is looked for along the coordinates that the stiffness follows most closely, from three sd on the
// soft side to far beyond any draw. Its profile is an approximation, so it counts only where it finds far
// more stiffness than the particles did.
constexpr std::size_t most_necks = 2;
constexpr double least_correlation = 0.25, least_neck_factor = 1.5;
constexpr double profile_offsets[] = {-3, -1.5, 0, 1, 2, 3, 4, 5.5, 7, 9, 12, 16};

// What the draws say of one coordinate.
struct Marginal {
  double mean = 0;
  double sd = 0;
  // Of the value, and of its distance from the mean, with the log of the stiffness.
  double correlation = 0;
  double distance_correlation = 0;

  bool stiffens_towards(double side) const {
    return std::max(side * correlation, distance_correlation) > least_correlation;
  }
};

std::vector<Marginal> marginals_of(const std::vector<double>& draws, const std::vector<Particle>& particles,
                                   std::size_t size) {
  const std::size_t width = draws.size() / particles.size();
  const auto count = static_cast<double>(particles.size());
  const auto centred = [&](const auto& value_of, double& mean) {
    Point values(particles.size());
    for (std::size_t k = 0; k < values.size(); ++k) mean += (values[k] = value_of(k)) / count;
    for (double& value : values) value -= mean;
    return values;
  };
  double mean_log = 0;
  const Point logs =
      centred([&](std::size_t k) { return std::log(particles[k].stiffness + 1e-9); }, mean_log);
  const auto correlation_of = [&](const Point& values) {
    const double norms = std::sqrt(dot(values, values) * dot(logs, logs));
    return norms > 0 ? dot(values, logs) / norms : 0;
  };
  std::vector<Marginal> marginals(size);
  for (std::size_t i = 0; i < size; ++i) {
    const Point values = centred([&](std::size_t k) { return draws[k * width + i]; }, marginals[i].mean);
    marginals[i].sd = std::sqrt(dot(values, values) / count);
    marginals[i].correlation = correlation_of(values);
    double mean_distance = 0;
    marginals[i].distance_correlation =
        correlation_of(centred([&](std::size_t k) { return std::abs(values[k]); }, mean_distance));
  }
  return marginals;
}

class SubsetSimulation {
 public:
  SubsetSimulation(Whitened& space, double step, std::uint32_t seed)
      : space_(space), step_(step), random_(seed, 0, purpose) {}

  // Descends until the stiffest `mass` of the posterior is a fair share of a level.
  double stable_step(std::vector<Particle> draws, double mass, int moves) {
    states_ = std::move(draws);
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

  // Returns the tails beyond the last level's quartiles that lie farthest out, in sds of the draws. Among
  // many necks the particles end up in a few, and would give those the mass of all. So a tail counts only if
  // the draws grow stiffer towards it too.
  std::vector<StiffTail> tails(const std::vector<Marginal>& marginals) const {
    std::vector<Point> points;
    for (const Particle& state : states_) points.push_back(space_.point_of(state));
    std::multimap<double, StiffTail, std::greater<>> ranked;
    std::vector<double> values(points.size());
    for (std::size_t i = 0; i < marginals.size(); ++i) {
      for (const double side : {-1.0, 1.0}) {
        if (!marginals[i].stiffens_towards(side)) continue;
        std::ranges::transform(points, values.begin(), [&](const Point& point) { return side * point[i]; });
        const auto quartile = values.end() - 1 - std::ssize(values) / 4;
        std::ranges::nth_element(values, quartile);
        ranked.insert({(*quartile - side * marginals[i].mean) / marginals[i].sd,
                       {i, side, side * *quartile, level_mass_ / 4}});
        if (ranked.size() > most_tails) ranked.erase(std::prev(ranked.end()));
      }
    }
    std::vector<StiffTail> tails;
    for (const auto& entry : ranked) tails.push_back(entry.second);
    return tails;
  }

 private:
  Point normals() {
    Point numbers(space_.size());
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
        add_multiple(space_.continuous(proposals[k].position), own_steps[k], momenta[k]);
      }
      space_.evaluate(proposals);
      for (std::size_t k = 0; k < proposals.size(); ++k)
        add_multiple(momenta[k], own_steps[k] / 2, proposals[k].gradient);
    }
    space_.measure(proposals);
    double accepted = 0;
    for (std::size_t k = 0; k < proposals.size(); ++k) {
      const double energy = dot(momenta[k], momenta[k]) / 2 - proposals[k].log_density;
      if (!(energy < allowances[k] && proposals[k].stiffness >= threshold)) continue;
      particles[k] = std::move(proposals[k]);
      ++accepted;
    }
    duration_ = steps * step * std::exp(2 * (accepted / particle_count - aimed_acceptance));
  }

  Whitened& space_;
  double step_;
  RandomStream random_;
  std::vector<Particle> states_;  // draws from the stiffest `level_mass_` of the posterior
  double level_mass_ = 1;
  double duration_ = 1;  // of a trajectory, which adapts
};

// Profiles a funnel's neck along one coordinate, because particles may never get far down it. The other
// scales are held fixed, or the climbs would run down their necks too.
Stability probe_neck(modes::Objective& objective, Whitened& space, const modes::Location& centre,
                     std::size_t coordinate, const Marginal& marginal, double tolerable_mass) {
  const double side = std::copysign(1, marginal.correlation);
  std::vector<double> values;
  for (const double offset : profile_offsets) values.push_back(marginal.mean + side * offset * marginal.sd);
  const std::vector<modes::Slice> slices = modes::profile(objective, centre, coordinate, values);
  if (slices.empty()) return {HUGE_VAL};
  // The point beyond which the mass is `mass`, as if it fell exponentially between slices.
  const auto quantile = [&](double mass) {
    const auto after =
        std::ranges::find_if(slices, [&](const modes::Slice& own) { return own.mass_beyond < mass; });
    const modes::Slice& before = after[-1];
    const double share =
        std::log(before.mass_beyond / mass) / std::log(before.mass_beyond / after->mass_beyond);
    Point point = before.peak;
    for (std::size_t i = 0; i < space.size(); ++i) point[i] += share * (after->peak[i] - point[i]);
    return point;
  };
  const double stiffness = space.particles_at(quantile(tolerable_mass)).front().stiffness;
  return {stability_limit / stiffness,
          {{coordinate, side, quantile(2 * tolerable_mass)[coordinate], 2 * tolerable_mass}}};
}

}  // namespace

Stability probe(modes::Objective& objective, const Metric& metric, std::span<const modes::Axis> axes,
                const std::vector<double>& draws, double step, double tolerable_mass, std::uint32_t seed) {
  Whitened space(objective, metric, step);
  const std::vector<Particle> particles = space.particles_at(draws);
  const std::vector<Marginal> marginals = marginals_of(draws, particles, space.size());
  SubsetSimulation simulation(space, step, seed);
  Stability stability{simulation.stable_step(particles, tolerable_mass, few_moves)};
  if (stability.is_exceeded_by(step)) {
    stability.step = std::min(stability.step, simulation.stable_step(particles, tolerable_mass, many_moves));
    stability.tails = simulation.tails(marginals);
  }

  modes::Location centre{{draws.begin(), draws.begin() + std::ssize(axes)}, std::vector<double>(axes.size())};
  std::multimap<double, std::size_t, std::greater<>> suspects;
  for (std::size_t i = 0; i < marginals.size(); ++i) {
    centre.point[i] = marginals[i].mean;
    if (axes[i] != modes::Axis::scale) centre.scales[i] = metric.scale[i];
    if (std::abs(marginals[i].correlation) > least_correlation)
      suspects.insert({std::abs(marginals[i].correlation), i});
    if (suspects.size() > most_necks) suspects.erase(std::prev(suspects.end()));
  }
  for (const auto& [correlation, i] : suspects) {
    Stability neck = probe_neck(objective, space, centre, i, marginals[i], tolerable_mass);
    if (least_neck_factor * neck.step < stability.step) stability = std::move(neck);
  }
  return stability;
}

}  // namespace warpfrog::stiffness
