// Ensemble slice sampling with the differential move (Karamanis and Beutler 2021): a walker slice-samples
// along the difference between two partners, by stepping out and shrinking (Neal 2003, figures 3 and 5). The
// move is affine invariant, and the metric must be the identity.
#pragma once

#include "kernels/random/philox.hpp"
#include "kernels/samplers/launch.hpp"
#include "kernels/samplers/workspace.hpp"

namespace warpfrog {

// The step size is the paper's scale factor. `acceptance` is the share of expansions among expansions and
// contractions, which a good scale brings to a half.
class Slice {
 public:
  static constexpr bool uses_gradient = false;

  WF_INLINE static int vectors(int) { return direction + 1; }

  WF_INLINE int position() const { return point_; }
  WF_INLINE const DrawStats& stats() const { return stats_; }

  WF_INLINE void reset() { point_ = 0; }

  template <class Team, class Work>
  WF_INLINE void begin(const Team& team, const Work& work, double log_density, const Transition& transition,
                       RandomStream& random) {
    const RandomBits choices = random.bits();
    choose_direction(team, work, transition, choices.low);
    stats_ = {log_density, 0, 0, transition.step_size, 0, 0, 0};
    level_ = math::log(to_unit_interval(choices.high));
    spare_uniform_ = 0;
    // Where the scale is tuned, an interval twice as wide mixes nearly as well without stepping out, for half
    // the evaluations (zeus's light mode). The transitions that still step out serve where the scale is
    // wrong.
    const bool steps_out = !transition.launch.tuning.is_scale_tuned || transition.number % 8 == 0;
    const double width = steps_out ? 1 : 2;
    left_ = -width * uniform(random);
    right_ = left_ + width;
    // A limit on stepping out keeps detailed balance only if it is shared between the ends at random.
    left_steps_ = steps_out ? static_cast<int>(max_width * uniform(random)) : 0;
    right_steps_ = steps_out ? max_width - 1 - left_steps_ : 0;
    expansions_ = contractions_ = 0;
    point_ ^= 1;
    propose(team, work, random);
  }

  template <class Team, class Work>
  WF_INLINE bool resume(const Team& team, const Work& work, double log_density, const Tuning&,
                        RandomStream& random) {
    ++stats_.steps;
    const bool is_inside = log_density - stats_.log_density > level_ && log_density < math::infinity();
    if (left_steps_ > 0) {
      step_out(is_inside, left_, -1, left_steps_);
    } else if (right_steps_ > 0) {
      step_out(is_inside, right_, 1, right_steps_);
    } else if (is_inside) {
      stats_.log_density = log_density;
      return end();
    } else if (++contractions_ == max_contractions) {
      point_ ^= 1;
      return end();
    } else {
      (offset_ < 0 ? left_ : right_) = offset_;
    }
    propose(team, work, random);
    return false;
  }

 private:
  static constexpr int direction = 2;  // after the start and the trial point
  static constexpr int max_width = 256;
  static constexpr int max_contractions = 200;

  template <class Team, class Work>
  WF_INLINE static void choose_direction(const Team& team, const Work& work, const Transition& transition,
                                         u64 bits) {
    const Partners& partners = transition.launch.partners;
    const i64 first = static_cast<i64>((bits >> 32) * partners.group >> 32);
    i64 second = static_cast<i64>((bits & 0xFFFFFFFFU) * (partners.group - 1) >> 32);
    second += second >= first;
    const i64 base = transition.launch.first_partner(transition.chain);
    const double* a = partners.positions + (base + first) * work.dimension;
    const double* b = partners.positions + (base + second) * work.dimension;
    for_each(team, work.packs() * pack_width<typename Work::Pack>, [&](int i) {
      work.number(direction, i) = i < work.dimension ? transition.step_size * (a[i] - b[i]) : 0;
    });
  }

  // One counter gives two uniform numbers, so every second call returns the spare one.
  WF_INLINE double uniform(RandomStream& random) {
    const double spare = spare_uniform_;
    spare_uniform_ = 0;
    if (spare > 0) return spare;
    const RandomBits bits = random.bits();
    spare_uniform_ = to_unit_interval(bits.high);
    return to_unit_interval(bits.low);
  }

  WF_INLINE void step_out(bool is_inside, double& edge, double step, int& steps) {
    if (is_inside) {
      edge += step;
      --steps;
      ++expansions_;
    } else {
      steps = 0;
    }
  }

  template <class Team, class Work>
  WF_INLINE void propose(const Team& team, const Work& work, RandomStream& random) {
    if (left_steps_ > 0) {
      offset_ = left_;
    } else if (right_steps_ > 0) {
      offset_ = right_;
    } else {
      offset_ = left_ + (right_ - left_) * uniform(random);
    }
    add_multiple(team, work.packs(), work[point_ ^ 1], offset_, work[direction], work[point_]);
  }

  WF_INLINE bool end() {
    const int changes = expansions_ + contractions_;
    stats_.acceptance = changes > 0 ? 1.0 * expansions_ / changes : 0.5;
    return true;
  }

  DrawStats stats_;
  double level_;  // the slice's height, relative to the log density at the start
  // The interval and the trial point, in multiples of the direction from the start.
  double left_;
  double right_;
  double offset_;
  double spare_uniform_;  // 0 if there is none
  int left_steps_;        // how much farther each end may still step out
  int right_steps_;
  int expansions_;
  int contractions_;
  int point_;
};

}  // namespace warpfrog
