// The No-U-Turn sampler (Hoffman and Gelman 2014) with multinomial selection and the generalised U-turn test
// (Betancourt 2017, appendix A), which is also applied across neighbouring subtrees. The metric is the
// identity.
#pragma once

#include "kernels/samplers/launch.hpp"
#include "kernels/samplers/momentum.hpp"

namespace warpfrog {

// The tree grows one leaf at a time. A leaf's number within its subtree says which smaller subtrees it
// completes and where their momenta were left, so there is no recursion. Points change roles by index, and
// are never copied.
class Nuts {
 public:
  static constexpr bool uses_gradient = true;

  WF_INLINE static int vectors(int max_depth) { return first_level + 3 * max_depth; }

  WF_INLINE int position() const { return 2 * edge_; }
  WF_INLINE int gradient() const { return 2 * edge_ + 1; }
  WF_INLINE const DrawStats& stats() const { return stats_; }

  WF_INLINE void reset() { edge_ = 0; }

  template <class Team, class Work>
  WF_INLINE void begin(const Team& team, const Work& work, double log_density, const Transition& transition,
                       RandomStream& random) {
    draw_normals(team, work, near_momentum, random);
    const auto near = work[near_momentum], far = work[far_momentum], sum = work[momentum_sum];
    typename Work::Pack squares{};
    for_each(team, work.packs(), [&](int i) {
      const auto momentum = near[i];
      far[i] = sum[i] = momentum;
      squares += momentum * momentum;
    });
    initial_energy_ = reference_energy_ = total(team, squares) / 2 - log_density;
    stats_ = {log_density, initial_energy_, 0, transition.step_size, 0, 0, 0};
    other_edge_ = proposal_ = edge_;
    near_ = near_momentum;
    weight_ = 1;
    step_ = transition.step_size;
    directions_ = static_cast<u32>(random.bits().low);
    begin_subtree(team, work);
  }

  // Takes the density at `position()`. True if the transition is over, and `position()` is now the draw.
  template <class Team, class Work>
  WF_INLINE bool resume(const Team& team, const Work& work, double log_density, const Tuning& tuning,
                        RandomStream& random) {
    const int momentum = momentum_of(leaf_);
    const double energy = finish_leapfrog(team, work, momentum) - log_density;
    ++stats_.steps;
    if (!(energy - initial_energy_ < max_energy_error && energy > -math::infinity())) {
      stats_.diverged = 1;
      return end();
    }
    const bool completes_subtree = leaf_ + 1 == 1 << stats_.depth;
    weigh_leaf(log_density, energy, completes_subtree, random);

    int sum = momentum;
    if (closes_turning_subtree(team, work, sum)) return end();
    if (!completes_subtree) {
      ++leaf_;
      start_leapfrog(team, work, momentum);
      return false;
    }

    select_subtree(random);
    const Span tree{near_momentum + far_momentum - near_, near_, momentum_sum};
    const bool turned = turns(team, work, tree, {momentum_of(0), momentum, sum}, momentum_sum);
    if (++stats_.depth == tuning.max_depth || turned) return end();
    const auto near = work[near_], last = work[momentum];
    for_each(team, work.packs(), [&](int i) { near[i] = last[i]; });
    begin_subtree(team, work);
    return false;
  }

 private:
  // Four points, each a position and a gradient, come before these.
  enum { half_momentum = 8, near_momentum, far_momentum, momentum_sum, first_level };

  // The vectors that hold the first and last momenta of a run of leaves, and the sum of all of them.
  struct Span {
    int first;
    int last;
    int sum;
  };

  WF_INLINE static int trailing_zeros(int bits) {
#ifdef __CUDA_ARCH__
    return __ffs(bits) - 1;
#else
    return __builtin_ctz(bits);
#endif
  }

  // An even leaf starts subtrees and an odd one ends them. Either is needed until the largest of those has
  // been merged, which is before another leaf takes the same role at the same level.
  WF_INLINE int momentum_of(int leaf) const {
    const int is_odd = leaf & 1;
    return first_level + 3 * trailing_zeros((leaf + is_odd) | 1 << stats_.depth) + is_odd;
  }

  WF_INLINE static int sum_of_level(int level) { return first_level + 3 * level + 2; }

  template <class Team, class Work>
  WF_INLINE void begin_subtree(const Team& team, const Work& work) {
    if (directions_ >> stats_.depth & 1) {
      const int edge = edge_;
      edge_ = other_edge_;
      other_edge_ = edge;
      near_ = near_momentum + far_momentum - near_;
      step_ = -step_;
    }
    leaf_ = 0;
    candidate_ = proposal_;
    subtree_weight_ = 0;
    weight_to_beat_ = -1;
    start_leapfrog(team, work, near_);
  }

  template <class Team, class Work>
  WF_INLINE void start_leapfrog(const Team& team, const Work& work, int momentum) {
    const auto from = work[position()], force = work[gradient()], full = work[momentum];
    const int held = 1 << other_edge_ | 1 << proposal_ | 1 << candidate_;
    if (held >> edge_ & 1) edge_ = trailing_zeros(~held);
    const auto to = work[position()], half = work[half_momentum];
    const double step = step_;
    for_each(team, work.packs(), [&](int i) {
      const auto kicked = full[i] + step / 2 * force[i];
      to[i] = from[i] + step * kicked;
      half[i] = kicked;
    });
  }

  // Returns the kinetic energy.
  template <class Team, class Work>
  WF_INLINE double finish_leapfrog(const Team& team, const Work& work, int momentum) const {
    const auto half = work[half_momentum], force = work[gradient()], full = work[momentum];
    const double half_step = step_ / 2;
    typename Work::Pack squares{};
    for_each(team, work.packs(), [&](int i) {
      const auto kicked = half[i] + half_step * force[i];
      full[i] = kicked;
      squares += kicked * kicked;
    });
    return total(team, squares) / 2;
  }

  WF_INLINE void weigh_leaf(double log_density, double energy, bool is_last, RandomStream& random) {
    // Weights are relative to a reference, which moves only where they would overflow.
    if (reference_energy_ - energy > 300) {
      const double shrink = math::exp(energy - reference_energy_);
      weight_ *= shrink;
      subtree_weight_ *= shrink;
      weight_to_beat_ *= shrink;
      reference_energy_ = energy;
    }
    const double weight = math::exp(reference_energy_ - energy);
    const double ratio = reference_energy_ == initial_energy_ ? weight : math::exp(initial_energy_ - energy);
    stats_.acceptance += ratio < 1 ? ratio : 1;

    // A candidate chosen at total weight W survives to total weight V with probability W / V, so one uniform
    // number decides how long it lasts.
    subtree_weight_ += weight;
    if (subtree_weight_ <= weight_to_beat_) return;
    candidate_ = edge_;
    candidate_log_density_ = log_density;
    candidate_energy_ = energy;
    if (!is_last) weight_to_beat_ = subtree_weight_ / random.uniform();
  }

  // Biased towards the new half of the tree.
  WF_INLINE void select_subtree(RandomStream& random) {
    if (subtree_weight_ >= weight_ || random.uniform() * weight_ < subtree_weight_) {
      proposal_ = candidate_;
      stats_.log_density = candidate_log_density_;
      stats_.energy = candidate_energy_;
    }
    weight_ += subtree_weight_;
  }

  // Merges the subtrees that end at this leaf. `sum` starts as its momentum, and ends as the largest one's
  // sum.
  template <class Team, class Work>
  WF_INLINE bool closes_turning_subtree(const Team& team, const Work& work, int& sum) const {
    const int levels = trailing_zeros(leaf_ + 1);
    const int last = sum;
    for (int level = 0; level < levels; ++level) {
      const int middle = leaf_ + 1 - (1 << level);
      const int first = momentum_of(middle - (1 << level));
      const Span older{first, momentum_of(middle - 1), level == 0 ? first : sum_of_level(level)};
      if (turns(team, work, older, {momentum_of(middle), last, sum}, sum_of_level(levels))) return true;
      sum = sum_of_level(levels);
    }
    return false;
  }

  // Tests two neighbouring spans as one, and each with the nearest leaf of the other.
  template <class Team, class Work>
  WF_FUNCTION static bool turns(const Team& team, Work work, Span older, Span newer, int merged_sum) {
    using Pack = typename Work::Pack;
    const auto a = work[older.first], b = work[older.last], c = work[newer.first], d = work[newer.last];
    const auto older_sum = work[older.sum], newer_sum = work[newer.sum], merged = work[merged_sum];
    Pack whole_a{}, whole_d{}, older_a{}, older_c{}, newer_b{}, newer_d{};
    for_each(team, work.packs(), [&](int i) {
      const Pack whole = older_sum[i] + newer_sum[i];
      const Pack older_and_next = older_sum[i] + c[i];
      const Pack newer_and_previous = newer_sum[i] + b[i];
      whole_a += whole * a[i];
      whole_d += whole * d[i];
      older_a += older_and_next * a[i];
      older_c += older_and_next * c[i];
      newer_b += newer_and_previous * b[i];
      newer_d += newer_and_previous * d[i];
      merged[i] = whole;
    });
    if (total(team, whole_a) <= 0 || total(team, whole_d) <= 0) return true;
    if (newer.first == newer.last) return false;  // between single leaves, the three tests are the same
    return total(team, older_a) <= 0 || total(team, older_c) <= 0 || total(team, newer_b) <= 0 ||
           total(team, newer_d) <= 0;
  }

  WF_INLINE bool end() {
    edge_ = proposal_;
    stats_.acceptance /= stats_.steps;
    return true;
  }

  DrawStats stats_;
  double step_;  // negative while the tree grows backwards
  double initial_energy_;
  double reference_energy_;
  double weight_;
  double subtree_weight_;
  double weight_to_beat_;
  double candidate_log_density_;
  double candidate_energy_;
  u32 directions_;  // bit n: whether doubling n changes ends
  int leaf_;
  int near_;  // the momentum at the growing end of the finished tree
  int edge_;
  int other_edge_;
  int proposal_;
  int candidate_;  // the proposal of the subtree that is being built
};

}  // namespace warpfrog
