// A leapfrog step that splits itself where the posterior curves too sharply for it, as in WALNUTS (Bou-Rabee,
// Carpenter, Kleppe and Liu 2025, arXiv 2506.18746).
//
// At level l it takes 2^l substeps, and it uses the first level at which all of them are accurate. The step
// back from its end must choose the same level, or the chain would not keep the posterior. So it then tries
// each coarser level backwards, and is irreversible if one of them would have been chosen.
//
// The paper judges a level by its energy error. That swings with the phase of a stiff oscillation, so the two
// ends often disagree. Here a substep is judged by the change in the gradient, which shows the curvature at
// any phase, and which a jump in the density does not affect.
#pragma once

#include "kernels/samplers/leapfrog.hpp"

namespace warpfrog {

class AdaptiveStep {
 public:
  // It needs these consecutive vectors for itself: a position, its gradient and a momentum.
  static constexpr int spare_vectors = 3;

  // The vectors of a point in phase space. The gradient is in the vector after the position.
  struct Point {
    int position;
    int momentum;
  };

  // The caller gives the same to every call for one step.
  struct Plan {
    Point end;
    int half_momentum;
    int spare;
    double step;
  };

  enum class Outcome { unfinished, arrived, irreversible, diverged };

  WF_INLINE void reset() { is_going_back_ = false; }

  // While this holds, the next point to evaluate is the first spare vector. Otherwise it is the end.
  WF_INLINE bool is_going_back() const { return is_going_back_; }

  // These describe a step that has arrived.
  WF_INLINE double log_density() const { return log_density_; }
  WF_INLINE double kinetic_energy() const { return kinetic_energy_; }
  WF_INLINE int substeps() const { return 1 << chosen_level_; }

  // `start` may be the plan's end.
  template <class Team, class Work>
  WF_INLINE void begin(const Team& team, const Work& work, Point start, const Plan& plan) {
    WF_NO_UNROLL
    for (int k = 0; k < spare_vectors; ++k)
      copy_numbers(team, work.packs(), work[k < 2 ? start.position + k : start.momentum],
                   work[plan.spare + k]);
    level_ = done_ = 0;
    start_substep(team, work, plan);
  }

  // Takes the log density at the point that it asked for.
  template <class Team, class Work>
  WF_INLINE Outcome resume(const Team& team, const Work& work, const Plan& plan, double log_density,
                           int max_halvings) {
    const Substep substep = finish_substep(team, work, plan);
    const bool is_valid = math::abs(log_density) < math::infinity();
    const bool is_accurate = is_valid && substep.is_accurate;
    const bool has_met_wall = !is_valid && done_ >= substeps_to_a_wall;
    const bool is_level_over = !is_accurate || ++done_ == 1 << level_;
    if (is_level_over && is_going_back_) {
      if (is_accurate || has_met_wall) return end(Outcome::irreversible);
      if (--level_ < 0) return end(Outcome::arrived);
    } else if (is_level_over && is_accurate) {
      log_density_ = log_density;
      kinetic_energy_ = substep.kinetic_energy;
      chosen_level_ = level_;
      if (--level_ < 0) return end(Outcome::arrived);
      is_going_back_ = true;
    } else if (is_level_over && (has_met_wall || ++level_ > max_halvings)) {
      return end(Outcome::diverged);
    }
    if (is_level_over) done_ = 0;
    start_substep(team, work, plan);
    return Outcome::unfinished;
  }

 private:
  // A point with no density, after this many accurate substeps, is a wall that no shorter step would avoid.
  static constexpr int substeps_to_a_wall = 4;

  // The limit on a substep times the frequency of the stiffest oscillation. Leapfrog is unstable beyond 2,
  // and inaccurate well before.
  static constexpr double most_phase = 1.4;

  // A substep's error is the kinetic energy of the difference between its two kicks. It is about 0.5 at a
  // tuned step in many dimensions. There one stiff direction hardly shows in the frequency, but it does in
  // the error.
  static constexpr double most_error = 2;

  // Below this error the gradient has changed too little to tell a frequency.
  static constexpr double negligible_error = 0.01;

  struct Substep {
    double kinetic_energy;
    bool is_accurate;  // the same for the substep back
  };

  WF_INLINE static Point spare_point(const Plan& plan) { return {plan.spare, plan.spare + 2}; }

  // The spare vectors hold the start on the way out, and the trial on the way back.
  WF_INLINE Point target(const Plan& plan) const { return is_going_back_ ? spare_point(plan) : plan.end; }
  WF_INLINE Point source(const Plan& plan) const {
    if (done_ > 0) return target(plan);
    return is_going_back_ ? plan.end : spare_point(plan);
  }
  WF_INLINE double substep_size(const Plan& plan) const {
    return (is_going_back_ ? -plan.step : plan.step) / (1 << level_);
  }

  template <class Team, class Work>
  WF_INLINE void start_substep(const Team& team, const Work& work, const Plan& plan) {
    const Point from = source(plan);
    start_leapfrog(team, work, from.position, from.momentum, target(plan).position, plan.half_momentum,
                   substep_size(plan));
  }

  template <class Team, class Work>
  WF_INLINE Substep finish_substep(const Team& team, const Work& work, const Plan& plan) const {
    const auto before = work[source(plan).momentum], half = work[plan.half_momentum];
    const auto force = work[target(plan).position + 1], after = work[target(plan).momentum];
    const double half_step = substep_size(plan) / 2;
    typename Work::Pack squares{}, errors{}, along{};
    for_each_batch(team, work.packs(), [&](auto i) {
      const auto first = load_at(before, i), middle = load_at(half, i), push = load_at(force, i);
      const auto last = middle + half_step * push;
      const auto change = half_step * push - (middle - first);
      store_at(after, i, last);
      squares += last * last;
      errors += change * change;
      along += change * middle;
    });
    double sums[] = {add_lanes(squares), add_lanes(errors), add_lanes(along)};
    sum_each(team, sums);
    // For one oscillation, the squared phase is 4 error / |change . momentum|.
    const double error = sums[1] / 2;
    const double allowed = negligible_error + most_phase * most_phase / 4 * math::abs(sums[2]);
    return {sums[0] / 2, error < allowed && error < most_error};
  }

  WF_INLINE Outcome end(Outcome outcome) {
    is_going_back_ = false;
    return outcome;
  }

  double log_density_;
  double kinetic_energy_;
  short done_;  // substeps at this level
  short level_;
  short chosen_level_;
  bool is_going_back_;
};

}  // namespace warpfrog
