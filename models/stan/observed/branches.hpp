// Follows the branches of an observation's terms, for one value of that observation.
#pragma once

#include "models/stan/observed/summands.hpp"

namespace warpfrog::stan {

class Branches {
 public:
  // Thrown at a condition that differs from draw to draw. The caller assumes each side in turn.
  struct Undecided {
    Real condition;
  };

  // `origin` identifies the observation, and is negative for a joint observation.
  Branches(const LabelledTrace& trace, int origin, bool forwards)
      : trace_(trace), origin_(origin), forwards_(forwards) {}

  // Returns the summands that apply when the observation equals `own`. Adds to `thresholds` the numbers that
  // the observation is compared with.
  std::vector<Share> taken(std::span<const Share> terms, double own, std::set<double>& thresholds) const;

  // Returns `x`, or the side of its branch that is taken when the observation equals `own`.
  Real resolved(Real x, double own) const;

  Branches assuming(Real condition, bool holds) const;

  bool reads_own(Real x) const;
  // Whether `x` scores a test of the observation, as `bernoulli_lpmf(y[n] == 0 | theta)` does.
  bool is_indicator(Real x) const;

 private:
  bool decide(Real condition, double own, std::set<double>& thresholds) const;
  void take(const Summand& whole, double own, std::set<double>& thresholds, std::vector<Share>& found) const;

  const LabelledTrace& trace_;
  int origin_;
  bool forwards_;
  std::map<NodeId, bool> assumed_;
};

}  // namespace warpfrog::stan
