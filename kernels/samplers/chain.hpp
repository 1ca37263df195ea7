// One chain's part of a launch, as a state machine that stops whenever it needs the density. A back end runs:
//
//   chain.start(team, work, launch, index);
//   do {
//     x = work[chain.position()];  colour_position(x);
//     log_density, gradient = model(x);
//     whiten_gradient(gradient);  work[chain.gradient()] = gradient;
//   } while (chain.resume(team, work, launch, log_density));
//
// Where `is_between_transitions()`, the back end first updates the model's integer parameters, if it has any.
//
// Every thread of a team holds an equal copy of the Chain, which is plain data and can wait in memory between
// kernels. The workspace has `Chain::vectors(max_depth)` vectors, and need not be cleared.
#pragma once

#include "kernels/random/philox.hpp"
#include "kernels/samplers/incidents.hpp"
#include "kernels/samplers/metric.hpp"

namespace warpfrog {

// A Sampler has the public members of Nuts, or of Metropolis if it uses no gradient. It may add to the
// chain's totals after each transition, as Hmc does.
template <class Sampler>
class Chain {
 public:
  WF_INLINE static int vectors(int max_depth) { return Sampler::vectors(max_depth) + 1; }

  WF_INLINE int position() const { return sampler_.position(); }
  WF_INLINE int gradient() const {
    if constexpr (Sampler::uses_gradient) {
      return sampler_.gradient();
    } else {
      return Sampler::vectors(0);  // the spare
    }
  }
  WF_INLINE int index() const { return index_; }
  WF_INLINE int transitions() const { return transitions_; }
  WF_INLINE bool is_between_transitions() const { return is_between_transitions_; }

  template <class Team, class Work>
  WF_INLINE void start(const Team& team, const Work& work, const Launch& launch, int index) {
    index_ = index;
    transitions_ = 0;
    is_between_transitions_ = true;
    totals_ = {launch.step_sizes[index], 0, 0, 0, 0, {}, 0};
    nudges_ = 0;
    sampler_.reset();
    const double* start = launch.starts + i64{index} * work.dimension;
    for_each(team, work.packs() * pack_width<typename Work::Pack>,
             [&](int i) { work.number(position(), i) = i < work.dimension ? start[i] : 0; });
    if (!launch.starts_are_whitened)
      whiten_position<typename Work::Pack>(team, launch.metric, work[position()]);
  }

  // False once the chain has made all its draws.
  template <class Team, class Work>
  WF_INLINE bool resume(const Team& team, const Work& work, const Launch& launch, double log_density) {
    ++totals_.gradients;
    if (math::is_nan(log_density) || launch.watches_prints) note_incidents(team, work, launch, log_density);
    if (is_between_transitions_) {
      if (!(math::abs(log_density) < math::infinity()) && launch.draws > 0 && nudge(team, work)) return true;
      nudges_ = 0;
      is_between_transitions_ = false;
    } else {
      if (!sampler_.resume(team, work, log_density, launch.tuning, random_)) return true;
      count_transition(launch.tuning);
      if (transitions_ % launch.thin == 0) record(team, work, launch);
      log_density = sampler_.stats().log_density;
      is_between_transitions_ = launch.integers.count > 0 && transitions_ < launch.draws * launch.thin;
      if (is_between_transitions_) return true;
    }
    if (transitions_ == launch.draws * launch.thin) {
      finish(team, work, launch);
      return false;
    }
    const u32 number = launch.first_transition + transitions_;
    random_ = RandomStream(launch.seed, launch.first_chain + index_, purpose, u64{number} << 32);
    sampler_.begin(team, work, log_density, {launch, index_, number, totals_.step_size}, random_);
    return true;
  }

 private:
  static constexpr u32 purpose = 0x80000000U;

  // A chain starts where it last stood, but the way through the metric rounds that point. Where rounding
  // decides whether a point is valid, as for a nearly singular covariance, the chain could be left at an
  // invalid one, from which no proposal is ever accepted. So it tries points nearby, from 1e-13 to 1e-4
  // standard deviations away. False once it has given up.
  template <class Team, class Work>
  WF_INLINE bool nudge(const Team& team, const Work& work) {
    constexpr int most_nudges = 250;
    if (nudges_ == most_nudges) return false;
    const double width = math::exp(-30 + ++nudges_ / 12.0);
    for_each(team, work.dimension, [&](int i) {
      // Multiples of the golden ratio fill (0, 1) evenly.
      const u64 bits = (static_cast<u64>(i) * most_nudges + nudges_) * 0x9E3779B97F4A7C15ULL;
      work.number(position(), i) += width * (to_unit_interval(bits) - 0.5);
    });
    return true;
  }

  template <class Team, class Work>
  WF_INLINE void note_incidents(const Team& team, const Work& work, const Launch& launch,
                                double log_density) {
    if (launch.incidents == nullptr) return;
    const i64 first_slot = i64{index_} * incident_slots;
    Incident* const slots = launch.incidents + first_slot;
    const int code = math::failure_code(log_density);
    WF_NO_UNROLL
    for (int is_failure = 0; is_failure < 2; ++is_failure) {
      if (is_failure ? code == 0 : !(launch.watches_prints && math::reached_print(log_density))) continue;
      if (totals_.incidents++ == 0) {
        for_each(team, incident_slots, [&](int slot) { slots[slot] = {}; });
        team.sync();
      }
      const int slot = is_failure ? find_failure_slot(slots, code) : print_slot;
      if (slot == incident_slots || !count_incident(team, slots[slot], code, transitions_)) continue;
      const int integers = launch.integers.count;
      double* const point = launch.incident_points + (first_slot + slot) * (work.dimension + integers);
      write_vector(team, work, launch, false, point);
      for_each(team, integers, [&](int i) {
        point[work.dimension + i] = launch.integers.present[i64{index_} * integers + i];
      });
    }
  }

  WF_INLINE void count_transition(const Tuning& tuning) {
    const DrawStats& stats = sampler_.stats();
    ++transitions_;
    totals_.acceptance += stats.acceptance;
    totals_.divergences += stats.diverged;
    totals_.max_depth_hits += stats.depth == tuning.max_depth;
    if constexpr (requires(Sampler sampler) { sampler.add_to(totals_); }) sampler_.add_to(totals_);
    if (tuning.step_gain > 0) {
      totals_.step_size *= math::exp(tuning.step_gain * (stats.acceptance - tuning.target_accept));
    }
  }

  // Writes the position or the gradient in the model's coordinates.
  template <class Team, class Work>
  WF_INLINE void write_vector(const Team& team, const Work& work, const Launch& launch, bool is_gradient,
                              double* row) const {
    using Pack = typename Work::Pack;
    const int spare = Sampler::vectors(launch.tuning.max_depth),
              vector = is_gradient ? gradient() : position();
    for_each(team, work.packs(), [&](int i) { work[spare][i] = work[vector][i]; });
    if (is_gradient) {
      colour_gradient<Pack>(team, launch.metric, work[spare]);
    } else {
      colour_position<Pack>(team, launch.metric, work[spare]);
    }
    for_each(team, work.dimension, [&](int i) { row[i] = work.number(spare, i); });
  }

  template <class Team, class Work>
  WF_INLINE void record(const Team& team, const Work& work, const Launch& launch) const {
    const i64 draw = i64{transitions_ / launch.thin - 1} * launch.chains + index_;
    if (team.rank() == 0) launch.stats[draw] = sampler_.stats();
    write_vector(team, work, launch, false, launch.positions + draw * work.dimension);
    if (launch.gradients != nullptr)
      write_vector(team, work, launch, true, launch.gradients + draw * work.dimension);
  }

  template <class Team, class Work>
  WF_INLINE void finish(const Team& team, const Work& work, const Launch& launch) const {
    if (team.rank() == 0) launch.totals[index_] = totals_;
    if (launch.ends == nullptr) return;
    double* end = launch.ends + i64{index_} * work.dimension;
    for_each(team, work.dimension, [&](int i) { end[i] = work.number(position(), i); });
  }

  Sampler sampler_;
  RandomStream random_;
  ChainTotals totals_;
  int index_;
  int transitions_;
  short nudges_;
  bool is_between_transitions_;  // the next density is for the start of a transition
};

}  // namespace warpfrog
