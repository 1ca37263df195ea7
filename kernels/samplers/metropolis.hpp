// Random-walk Metropolis. The proposal is normal, with the step size as its sd in whitened coordinates.
#pragma once

#include "kernels/samplers/launch.hpp"
#include "kernels/samplers/momentum.hpp"

namespace warpfrog {

class Metropolis {
 public:
  static constexpr bool uses_gradient = false;

  WF_INLINE static int vectors(int) { return 2; }

  WF_INLINE int position() const { return point_; }
  WF_INLINE const DrawStats& stats() const { return stats_; }

  WF_INLINE void reset() { point_ = 0; }

  template <class Team, class Work>
  WF_INLINE void begin(const Team& team, const Work& work, double log_density, const Transition& transition,
                       RandomStream& random) {
    const double step = transition.step_size;
    stats_ = {log_density, 0, 0, step, 1, 0, 0};
    const auto from = work[point_], to = work[point_ ^ 1];
    point_ ^= 1;
    draw_normals(team, work, point_, random);
    add_multiple(team, work.packs(), from, step, to, to);
  }

  template <class Team, class Work>
  WF_INLINE bool resume(const Team&, const Work&, double log_density, const Tuning&, RandomStream& random) {
    const double gain = log_density - stats_.log_density;
    if (log_density < math::infinity() && gain > -math::infinity()) {
      stats_.acceptance = gain > 0 ? 1 : math::exp(gain);
    }
    if (random.uniform() < stats_.acceptance) {
      stats_.log_density = log_density;
    } else {
      point_ ^= 1;
    }
    return true;
  }

 private:
  DrawStats stats_;
  int point_;
};

}  // namespace warpfrog
