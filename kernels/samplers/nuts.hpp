// The No-U-Turn sampler (Hoffman and Gelman 2014) with multinomial selection and the generalised U-turn test
// (Betancourt 2017, appendix A), which is also applied across neighbouring subtrees. The metric is the
// identity.
#pragma once

#include "kernels/samplers/adaptive_step.hpp"
#include "kernels/samplers/launch.hpp"
#include "kernels/samplers/momentum.hpp"

namespace warpfrog {

// The tree grows one leaf at a time. A leaf's number within its subtree says which smaller subtrees it
// completes and where their momenta were left, so there is no recursion. Points change roles by index, and
// are never copied.
class Nuts {
 public:
  static constexpr bool uses_gradient = true;

  WF_INLINE static int vectors(int max_depth) { return first_spare(max_depth) + AdaptiveStep::spare_vectors; }

  WF_INLINE int position() const { return adaptive_.is_going_back() ? spare_ : 2 * edge_; }
  WF_INLINE int gradient() const { return position() + 1; }
  WF_INLINE const DrawStats& stats() const { return stats_; }

  WF_INLINE void reset() {
    edge_ = 0;
    adaptive_.reset();
  }

  template <class Team, class Work>
  WF_INLINE void begin(const Team& team, const Work& work, double log_density, const Transition& transition,
                       RandomStream& random) {
    draw_normals(team, work, near_momentum, random);
    const auto near = work[near_momentum], far = work[far_momentum], sum = work[momentum_sum];
    typename Work::Pack squares{};
    for_each_batch(team, work.packs(), [&](auto i) {
      const auto momentum = load_at(near, i);
      store_at(sum, i, momentum);
      store_at(far, i, momentum);
      squares += momentum * momentum;
    });
    initial_energy_ = reference_energy_ = total(team, squares) / 2 - log_density;
    stats_ = {log_density, initial_energy_, 0, transition.step_size, 0, 0, 0};
    other_edge_ = proposal_ = edge_;
    near_ = near_momentum;
    weight_ = 1;
    step_ = transition.step_size;
    directions_ = static_cast<u32>(random.bits().low);
    const Tuning& tuning = transition.launch.tuning;
    spare_ = tuning.max_halvings > 0 ? first_spare(tuning.max_depth) : 0;
    leaves_ = tree_substeps_ = 0;
    begin_subtree(team, work);
  }

  // Takes the log density at `position()`. Returns true if the transition is over, and `position()` is the
  // draw.
  template <class Team, class Work>
  WF_INLINE bool resume(const Team& team, const Work& work, double log_density, const Tuning& tuning,
                        RandomStream& random) {
    const int momentum = momentum_of(leaf_);
    ++stats_.steps;
    double energy = 0;
    if (is_adaptive()) {
      const Outcome outcome = adaptive_.resume(team, work, leaf_plan(), log_density, tuning.max_halvings);
      if (outcome == Outcome::unfinished) return false;
      if (outcome != Outcome::arrived) return abandon_subtree(outcome == Outcome::diverged);
      log_density = adaptive_.log_density();
      energy = adaptive_.kinetic_energy() - log_density;
      // The step to a subtree's first leaf lies between two subtrees, and belongs to neither.
      tree_substeps_ += adaptive_.substeps();
      subtree_substeps_ += leaf_ > 0 ? adaptive_.substeps() : 0;
    } else {
      energy = finish_leapfrog(team, work, 2 * edge_, half_momentum, momentum, step_) - log_density;
    }
    if (!(energy - initial_energy_ < max_energy_error && energy > -math::infinity()))
      return abandon_subtree(true);
    if (is_too_costly(subtree_substeps_, tuning)) return abandon_subtree(false);
    ++leaves_;
    const bool completes_subtree = leaf_ + 1 == 1 << stats_.depth;
    weigh_leaf(log_density, energy, completes_subtree, random);

    int sum = momentum;
    if (closes_turning_subtree(team, work, sum)) return end();
    if (!completes_subtree) {
      ++leaf_;
      start_leaf(team, work, momentum);
      return false;
    }

    select_subtree(random);
    const Span tree{near_momentum + far_momentum - near_, near_, momentum_sum};
    const bool turned = turns(team, work, tree, {momentum_of(0), momentum, sum}, momentum_sum);
    if (++stats_.depth == tuning.max_depth || turned || is_too_costly(tree_substeps_, tuning)) return end();
    copy_numbers(team, work.packs(), work[momentum], work[near_]);
    begin_subtree(team, work);
    return false;
  }

 private:
  using Outcome = AdaptiveStep::Outcome;

  // The vectors are numbered roughly from the busiest to the least used, since a GPU keeps the first ones in
  // shared memory. Vectors 0 to 7 are four points, each a position and a gradient. Each level of the tree has
  // three: a sum, and the momenta of an odd and an even leaf. Level 0 uses only the last, so it starts early.
  enum { half_momentum = 8, near_momentum, far_momentum, momentum_sum, first_level = momentum_sum - 1 };

  // A tree may take as many substeps as one of the greatest depth would with this many in each leaf.
  static constexpr int most_mean_substeps = 4;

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

  // The vector that holds a leaf's momentum. An even leaf starts subtrees and an odd leaf ends them. The
  // momentum is needed until the largest of those subtrees has been merged, which happens before its vector
  // is reused.
  WF_INLINE int momentum_of(int leaf) const {
    const int is_odd = leaf & 1;
    return first_level + 3 * trailing_zeros((leaf + is_odd) | 1 << stats_.depth) + 2 - is_odd;
  }

  WF_INLINE static int sum_of_level(int level) { return first_level + 3 * level; }

  WF_INLINE static int first_spare(int max_depth) { return sum_of_level(max_depth); }

  WF_INLINE bool is_adaptive() const { return spare_ > 0; }

  WF_INLINE AdaptiveStep::Plan leaf_plan() const {
    return {{2 * edge_, momentum_of(leaf_)}, half_momentum, spare_, step_};
  }

  // This bounds the work of a transition whose steps split. Like a U-turn, it is a property of a span alone,
  // so it stops the tree alike from whichever leaf it grew.
  WF_INLINE static bool is_too_costly(int substeps, const Tuning& tuning) {
    return substeps >> tuning.max_depth >= most_mean_substeps;
  }

  template <class Team, class Work>
  WF_INLINE void begin_subtree(const Team& team, const Work& work) {
    if (directions_ >> stats_.depth & 1) {
      const int edge = edge_;
      edge_ = other_edge_;
      other_edge_ = edge;
      near_ = near_momentum + far_momentum - near_;
      step_ = -step_;
    }
    leaf_ = subtree_substeps_ = 0;
    candidate_ = proposal_;
    subtree_weight_ = 0;
    weight_to_beat_ = -1;
    start_leaf(team, work, near_);
  }

  // Steps from the edge, whose momentum is given. The new leaf overwrites the edge unless that is still
  // needed.
  template <class Team, class Work>
  WF_INLINE void start_leaf(const Team& team, const Work& work, int momentum) {
    const int from = 2 * edge_;
    const int held = 1 << other_edge_ | 1 << proposal_ | 1 << candidate_;
    if (held >> edge_ & 1) edge_ = trailing_zeros(~held);
    if (is_adaptive()) return adaptive_.begin(team, work, {from, momentum}, leaf_plan());
    start_leapfrog(team, work, from, momentum, 2 * edge_, half_momentum, step_);
  }

  WF_INLINE void weigh_leaf(double log_density, double energy, bool is_last, RandomStream& random) {
    // Weights are relative to a reference energy. It moves only when a weight nears the overflow at exp(709).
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

  // Decides whether the new subtree's candidate replaces the proposal. The choice favours the new subtree.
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

  // Looks for a U-turn across two neighbouring spans together, and across each span extended by the nearest
  // leaf of the other. It leaves the sum of all their momenta in the vector `merged_sum`.
  template <class Team, class Work>
  WF_FUNCTION static bool turns(const Team& team, Work work, Span older, Span newer, int merged_sum) {
    using Pack = typename Work::Pack;
    Pack whole_a{}, whole_d{}, older_a{}, older_c{}, newer_b{}, newer_d{};
    for_each_batch<6>(team, work.packs(), [&](auto i) {
      const auto load = [&](int vector) { return load_at(work[vector], i); };
      const auto a = load(older.first), b = load(older.last), c = load(newer.first), d = load(newer.last);
      const auto older_sum = load(older.sum), newer_sum = load(newer.sum);
      const auto whole = older_sum + newer_sum;
      const auto older_and_next = older_sum + c;
      const auto newer_and_previous = newer_sum + b;
      whole_a += whole * a;
      whole_d += whole * d;
      older_a += older_and_next * a;
      older_c += older_and_next * c;
      newer_b += newer_and_previous * b;
      newer_d += newer_and_previous * d;
      store_at(work[merged_sum], i, whole);
    });
    double ends[] = {add_lanes(whole_a), add_lanes(whole_d)};
    sum_each(team, ends);
    if (ends[0] <= 0 || ends[1] <= 0) return true;
    if (newer.first == newer.last) return false;  // between single leaves, the three tests are the same
    double parts[] = {add_lanes(older_a), add_lanes(older_c), add_lanes(newer_b), add_lanes(newer_d)};
    sum_each(team, parts);
    return parts[0] <= 0 || parts[1] <= 0 || parts[2] <= 0 || parts[3] <= 0;
  }

  // Ends the transition at a leaf that cannot be used, and counts it as rejected.
  WF_INLINE bool abandon_subtree(bool has_diverged) {
    stats_.diverged = has_diverged ? 1 : 0;
    ++leaves_;
    return end();
  }

  WF_INLINE bool end() {
    edge_ = proposal_;
    stats_.acceptance /= leaves_;
    return true;
  }

  DrawStats stats_;
  AdaptiveStep adaptive_;
  double step_;  // negative while the tree grows backwards
  double initial_energy_;
  double reference_energy_;
  double weight_;
  double subtree_weight_;
  double weight_to_beat_;
  double candidate_log_density_;
  double candidate_energy_;
  u32 directions_;  // bit n is set if doubling n grows the other end of the tree
  int leaf_;
  int leaves_;  // in the whole transition
  int tree_substeps_;
  int subtree_substeps_;
  int spare_;  // the first vector of the adaptive step, or 0 if the step is fixed
  int near_;   // the momentum at the growing end of the finished tree
  int edge_;
  int other_edge_;
  int proposal_;
  int candidate_;  // the proposal of the subtree that is being built
};

}  // namespace warpfrog
