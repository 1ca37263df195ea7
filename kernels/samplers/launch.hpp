// What the host tells a batch of chains, and what they report. Plain data, laid out alike on every device.
#pragma once

#include "kernels/portable.hpp"

namespace warpfrog {

// Samplers move in whitened coordinates z, and the model sees x = centre + scale * S z. The symmetric matrix
// S multiplies each of `rank` orthonormal directions by its stretch, and leaves the rest alone. Rank 0 is a
// diagonal metric, and full rank a dense one.
//
// `numbers` holds the centre, the scale and the directions, each padded with zeros to `stride`, and then the
// stretches. The scale is padded with ones.
struct MetricView {
  const double* numbers;
  int dimension;
  int rank;

  WF_INLINE int stride() const { return (dimension + 7) / 8 * 8; }
  WF_INLINE const double* centre() const { return numbers; }
  WF_INLINE const double* scale() const { return numbers + stride(); }
  WF_INLINE const double* direction(int k) const { return numbers + (2 + i64{k}) * stride(); }
  WF_INLINE const double* stretches() const { return direction(rank); }
  WF_INLINE i64 size() const { return (2 + i64{rank}) * stride() + rank; }
};

struct Tuning {
  int max_depth;
  double target_accept;
  // After each transition a chain multiplies its step by exp(step_gain * (acceptance - target_accept)).
  // Only warm-up may use a gain above 0.
  double step_gain;
  // How often Nuts and Hmc may halve a step within a trajectory, as AdaptiveStep does. 0 keeps it fixed.
  int max_halvings = 0;

  // For Hmc. Each transition has a number u in (0, 1), the same in every chain.
  int steps = 0;  // if 0, as many as make a time of u * trajectory, and at most 2^max_depth
  double trajectory = 0;
  double step_jitter = 0;  // the step is shortened by the fraction u * step_jitter
  bool measures_chees = false;

  bool is_scale_tuned = false;  // for Slice
};

// A trajectory whose energy grows by more has diverged.
constexpr double max_energy_error = 1000;

// A quarter of the squared change in the squared distance from the centre, weighted by the chance of
// acceptance.
struct Chees {
  double value;
  double slope;  // by the logarithm of the integration time
};

// For Slice: each run of `group` consecutive chains takes its directions from the same rows of `positions`.
struct Partners {
  const double* positions = nullptr;  // [chain][dimension], for every group that has a chain in the launch
  int group = 0;
};

struct DrawStats {
  double log_density;
  double energy;
  double acceptance;
  double step_size;
  int steps;
  short depth;
  short diverged;
};

// Over all of one chain's transitions, whether or not their draws are kept.
struct ChainTotals {
  double step_size;  // the last
  double acceptance;
  i64 gradients;
  int divergences;
  int max_depth_hits;
  Chees chees;
  i64 incidents;  // failures and prints, including those that found no free slot
};

// The evaluations of one chain, in one launch, that failed the same check or that reached a `print`.
struct Incident {
  u32 count;
  unsigned short code;        // see kernels/math/checks.hpp
  unsigned short transition;  // of the first, counting from the start of the launch
};

// A chain has one slot for prints, one that only a fault may take, and three for any failure.
constexpr int print_slot = 0;
constexpr int fault_slot = 1;
constexpr int incident_slots = 5;

// A chain updates its integer parameters before each transition, and once in a launch that has no draws.
struct IntegerRows {
  int count = 0;
  int* present = nullptr;  // [chain][count], read at the start and written after each update
  int* draws = nullptr;    // [draw][chain][count], or null
  // [draw][chain], or null. The log density before the transition, less the log chance of the enumerated
  // integers.
  double* log_marginals = nullptr;
};

// A chain's constants are the model's last inputs. They have no gradient, and no transition changes them.
struct ConstantRows {
  int count = 0;
  const double* values = nullptr;  // [chain][count]

  WF_INLINE const double* of(int chain) const { return values + i64{chain} * count; }
};

// Every chain makes `draws * thin` transitions, and keeps the last of each `thin`. Its random numbers depend
// only on the seed, the chain's number and the transition's, which counts from `first_transition`.
struct Launch {
  int chains;
  int draws;
  int thin;
  u32 seed;
  u32 first_transition;
  Tuning tuning;
  MetricView metric;

  const double* starts;      // [chain][dimension]
  const double* step_sizes;  // [chain]

  double* positions;    // [draw][chain][dimension]
  double* gradients;    // the same, or null where they are not wanted
  DrawStats* stats;     // [draw][chain]
  ChainTotals* totals;  // [chain]

  IntegerRows integers = {};
  ConstantRows constants = {};
  Partners partners = {};
  int first_chain = 0;  // the number of chain 0, where this is part of a larger launch

  // A launch can be cut into pieces that give the very same draws. Each writes `ends`, and the next has those
  // as its `starts`. Mapping them to the model's coordinates and back would round them.
  double* ends = nullptr;  // [chain][dimension], whitened, or null
  bool starts_are_whitened = false;

  // Both or neither are null. A chain writes them only if its totals count any incidents.
  Incident* incidents = nullptr;      // [chain][incident_slots]
  double* incident_points = nullptr;  // [chain][incident_slots][dimension + integers.count], of each first
  bool watches_prints = false;        // only for a model that prints

  // Null, or in host memory. Once another thread sets it, a back end may return with its outputs unfinished.
  const int* stop = nullptr;

  // The row of `partners.positions` where a chain's group begins.
  WF_INLINE int first_partner(int chain) const {
    return (first_chain % partners.group + chain) / partners.group * partners.group;
  }
  WF_INLINE int partner_rows() const {
    return partners.group > 0 ? first_partner(chains - 1) + partners.group : 0;
  }

#ifndef __CUDACC__
  bool is_stopped() const { return stop != nullptr && __atomic_load_n(stop, __ATOMIC_RELAXED) != 0; }
#endif
};

// What a sampler is told as it begins one.
struct Transition {
  const Launch& launch;
  int chain;
  u32 number;
  double step_size;
};

}  // namespace warpfrog
