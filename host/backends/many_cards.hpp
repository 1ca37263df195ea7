// The cost model for several identical GPUs. A plan is always made for one GPU, so that their number does not
// change the draws.
#pragma once

#include <string>

#include "host/backends/cost.hpp"

namespace warpfrog {

struct GpuRun {
  ModelCost model;
  Card card;
  RunLength length;
  GpuPlan plan;

  // The estimate includes the time to open the additional cards.
  double seconds_on(int cards) const;

  // Returns the smallest number of the cards that finishes soonest.
  int cards_that_pay(int cards) const;

  // Names a plan that would be much faster on these cards, if there is one.
  std::string advice(int cards, bool may_change_chains) const;
};

}  // namespace warpfrog
