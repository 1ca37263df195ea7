// Sweeps the integers of one group of lanes. They stay in the model's memory, after the continuous inputs.
#pragma once

#include "kernels/integers/rows.hpp"
#include "kernels/integers/sweep.hpp"
#include "kernels/samplers/lane_job.hpp"

namespace warpfrog {

class LaneSweeper {
 public:
  explicit LaneSweeper(const LaneJob& job) : job_(job), launch_(*job.launch) {}

  void load(int lane, int chain) const { load_integers(Solo{}, launch_, chain, Column{first() + lane}); }

  void store(int lane, int chain) const {
    store_integers(Solo{}, launch_, launch_.integers.present, chain, Column{first() + lane});
  }

  // Call this once the positions are in place, before the density. It returns the lanes that must still wait.
  //
  // A sweep costs the same however many lanes need it. So lanes wait for each other, until the gradients that
  // they have missed would have paid for a sweep. A chain's draws do not depend on when it is swept.
  template <class Chain>
  unsigned sweep_if_due(const Chain* chains, unsigned busy) {
    SweepOrder<math::Lanes> order{{}, {}, {}, launch_.seed, launch_.integers.log_marginals != nullptr};
    unsigned waiting = 0;
    for (int lane = 0; lane < WF_LANES; ++lane) {
      if (!(busy >> lane & 1) || !chains[lane].is_between_transitions()) continue;
      waiting |= 1U << lane;
      order.chain[lane] = launch_.first_chain + chains[lane].index();
      order.transition[lane] = launch_.first_transition + chains[lane].transitions();
      order.moves[lane] = 1;
    }
    missed_ += __builtin_popcount(waiting);
    swept_ = waiting == busy || missed_ > job_.gradients_per_sweep * WF_LANES ? waiting : 0;
    if (swept_ == 0) return waiting;
    missed_ = 0;
    job_.sweep(job_.tables, job_.value, job_.adjoint, &order, reinterpret_cast<double*>(&log_chance_));
    return 0;
  }

  // Records the integers of the lanes that were just swept. Call this after the density.
  template <class Chain>
  void record(const Chain* chains, math::Lanes log_density) const {
    for (unsigned rest = swept_; rest != 0; rest &= rest - 1) {
      const int lane = __builtin_ctz(rest);
      record_integers(Solo{}, launch_, chains[lane].index(), chains[lane].transitions(),
                      log_density[lane] - log_chance_[lane], Column{first() + lane});
    }
  }

 private:
  struct Column {
    double* top;

    double& operator()(int i) const { return top[i64{i} * WF_LANES]; }
  };

  double* first() const { return job_.value + i64{launch_.metric.dimension} * WF_LANES; }

  const LaneJob& job_;
  const Launch& launch_;
  math::Lanes log_chance_{};
  unsigned swept_ = 0;
  int missed_ = 0;
};

}  // namespace warpfrog
