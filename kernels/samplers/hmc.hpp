// Hamiltonian Monte Carlo with a Metropolis test at the end of the trajectory (Neal 2011). Its length is
// given, or is jittered alike in every chain as in ChEES-HMC (Hoffman, Radul and Sountsov 2021). The metric
// is the identity.
#pragma once

#include "kernels/samplers/adaptive_step.hpp"
#include "kernels/samplers/launch.hpp"
#include "kernels/samplers/momentum.hpp"

namespace warpfrog {

class Hmc {
 public:
  static constexpr bool uses_gradient = true;

  WF_INLINE static int vectors(int) { return spare + AdaptiveStep::spare_vectors; }

  WF_INLINE int position() const { return adaptive_.is_going_back() ? spare : 2 * point_; }
  WF_INLINE int gradient() const { return position() + 1; }
  WF_INLINE const DrawStats& stats() const { return stats_; }

  WF_INLINE void reset() {
    point_ = 0;
    adaptive_.reset();
  }

  template <class Team, class Work>
  WF_INLINE void begin(const Team& team, const Work& work, double log_density, const Transition& transition,
                       RandomStream& random) {
    const Tuning& tuning = transition.launch.tuning;
    const double jitter = shared_jitter(transition.number);
    const double step = transition.step_size * (1 - tuning.step_jitter * jitter);
    steps_ = tuning.steps > 0 ? tuning.steps : steps_for(jitter * tuning.trajectory / step, tuning.max_depth);

    draw_normals(team, work, momentum, random);
    const double energy = dot(team, work, momentum, momentum) / 2 - log_density;
    stats_ = {log_density, energy, 0, step, 0, 0, 0};
    chees_ = {};
    const int start = point_;
    point_ ^= 1;
    done_ = 0;
    if (tuning.max_halvings > 0) return adaptive_.begin(team, work, {2 * start, momentum}, plan());
    leap(team, work, start, step / 2);
  }

  template <class Team, class Work>
  WF_INLINE bool resume(const Team& team, const Work& work, double log_density, const Tuning& tuning,
                        RandomStream& random) {
    ++stats_.steps;
    const bool is_adaptive = tuning.max_halvings > 0;
    if (is_adaptive) {
      const Outcome outcome = adaptive_.resume(team, work, plan(), log_density, tuning.max_halvings);
      if (outcome == Outcome::unfinished) return false;
      if (outcome != Outcome::arrived) return reject(outcome == Outcome::diverged);
      log_density = adaptive_.log_density();
    }
    // The potential alone shows most divergences, and needs no sum over the team.
    if (!is_stable(-log_density)) return reject(true);
    if (++done_ < steps_) {
      is_adaptive ? adaptive_.begin(team, work, plan().end, plan())
                  : leap(team, work, point_, stats_.step_size);
      return false;
    }

    const auto velocity = work[momentum], force = work[gradient()];
    if (!is_adaptive) add_multiple(team, work.packs(), velocity, stats_.step_size / 2, force, velocity);
    const double energy = dot(team, work, momentum, momentum) / 2 - log_density;
    if (!is_stable(energy)) return reject(true);
    stats_.acceptance = energy < stats_.energy ? 1 : math::exp(stats_.energy - energy);
    if (tuning.measures_chees) measure_chees(team, work);
    if (random.uniform() < stats_.acceptance) {
      stats_.log_density = log_density;
      stats_.energy = energy;
    } else {
      point_ ^= 1;
    }
    return true;
  }

  WF_INLINE void add_to(ChainTotals& totals) const {
    totals.chees.value += chees_.value;
    totals.chees.slope += chees_.slope;
  }

 private:
  using Outcome = AdaptiveStep::Outcome;

  // Vectors 0 to 3 are two points, each a position and a gradient. Only an adaptive step uses the last ones.
  static constexpr int momentum = 4, half_momentum = 5, spare = 6;

  WF_INLINE AdaptiveStep::Plan plan() const {
    return {{2 * point_, momentum}, half_momentum, spare, stats_.step_size};
  }

  // Returns a number in (0, 1) that is the same in every chain. Multiples of the golden ratio fill that
  // interval evenly, even after thinning.
  WF_INLINE static double shared_jitter(u32 transition) {
    return to_unit_interval((u64{transition} + 1) * 0x9E3779B97F4A7C15ULL);
  }

  WF_INLINE static int steps_for(double wanted, int max_depth) {
    const int most = 1 << max_depth;
    return wanted < most ? static_cast<int>(wanted) + 1 : most;
  }

  template <class Team, class Work>
  WF_INLINE static double dot(const Team& team, const Work& work, int first, int second) {
    const auto a = work[first], b = work[second];
    typename Work::Pack products{};
    for_each_batch(team, work.packs(), [&](auto i) { products += load_at(a, i) * load_at(b, i); });
    return total(team, products);
  }

  WF_INLINE bool is_stable(double energy) const {
    return energy - stats_.energy < max_energy_error && energy > -math::infinity();
  }

  // The half kicks that end one leapfrog step and start the next are made as one.
  template <class Team, class Work>
  WF_INLINE void leap(const Team& team, const Work& work, int point, double kick) const {
    const auto from = work[2 * point], force = work[2 * point + 1];
    const auto to = work[position()], velocity = work[momentum];
    const double step = stats_.step_size;
    for_each_batch(team, work.packs(), [&](auto i) {
      const auto old_velocity = load_at(velocity, i), push = load_at(force, i), place = load_at(from, i);
      const auto kicked = old_velocity + kick * push;
      store_at(velocity, i, kicked);
      store_at(to, i, place + step * kicked);
    });
  }

  // Computes the ChEES criterion and its slope, with the metric's centre as the estimate of the posterior
  // mean.
  template <class Team, class Work>
  WF_INLINE void measure_chees(const Team& team, const Work& work) {
    const int start = 2 * (point_ ^ 1);
    const double change = dot(team, work, position(), position()) - dot(team, work, start, start);
    const double time = steps_ * stats_.step_size;
    chees_ = {stats_.acceptance * change * change / 4,
              stats_.acceptance * time * change * dot(team, work, position(), momentum)};
  }

  WF_INLINE bool reject(bool has_diverged) {
    stats_.diverged = has_diverged ? 1 : 0;
    point_ ^= 1;
    return true;
  }

  DrawStats stats_;
  Chees chees_;
  AdaptiveStep adaptive_;
  int steps_;
  int done_;  // of those steps
  int point_;
};

}  // namespace warpfrog
