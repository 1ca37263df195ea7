// The steps that share a log density out among its observations. `Attribution` runs them.
#pragma once

#include "models/stan/observed/summands.hpp"

namespace warpfrog::stan {

// The part of the log density that belongs to one observation.
struct Group {
  // Its numbers. A censored observation that is only counted has the origin of its limit, if that has one.
  std::vector<int> origins = {};
  std::vector<Share> shares = {};
  // It is censored at a limit that is no element of a column, and it has no value of its own.
  bool is_counted = false;

  // The rest is for an outcome that is transformed before it meets its distribution.
  bool is_transformed = false;
  bool is_decreasing = false;
  // The shares hold a Jacobian that depends on parameters.
  bool has_varying_jacobian = false;
  // What the shares lack of a log density of the observation itself. No parameter changes it.
  double correction = 0;
};

struct Sharing {
  // In data order, with the counted ones last.
  std::vector<Group> groups;
  std::vector<Share> prior, jacobian;
  // The constants that are computed from all the observations, as `-sum(log(y))` is.
  std::vector<Share> constants;
};

// A part of a term that no distribution gives to an observation or to the prior.
struct Leftover {
  Share share;
  // Of its whole term.
  Reach whole;
  // It stands in a sum with observations, or under a condition on them.
  bool is_beside_observations = false;
  // Its weight or its sign suggests that it normalises observations, but it does not pair up with them.
  bool is_suspect = false;
};

// Tells whether a distribution of something that is not data looks like those of the observations.
class Likeness {
 public:
  explicit Likeness(const LabelledTrace& trace);

  // It has the very parameters of one, or it has their family and parameters that read predictors.
  bool are_like(const Factor& row) const;

 private:
  const LabelledTrace& trace_;
  std::set<std::uint64_t> laws_;
  std::set<std::string_view> families_;
};

// Throws UserError, naming the line, for a term that it cannot place. With `is_named` the user has listed the
// observed variables, which makes the prior of whatever reads none of them. sorter.cpp
Sharing share_out(LabelledTrace& trace, const std::vector<std::string>& observed, bool is_named);

// Gives observations the leftovers that normalise them, and returns the others. normalisers.cpp
std::vector<Leftover> share_normalisers(const LabelledTrace& trace, std::vector<Leftover> leftovers,
                                        Sharing& sharing);

// Makes each group a density of its observation, where the program has one of a transform of it. Takes the
// leftovers that are such a Jacobian. jacobians.cpp
void add_jacobians(LabelledTrace& trace, std::vector<Leftover>& leftovers, Sharing& sharing);

// A parameter with a bound that stands in for a censored outcome gives a censored observation. imputed.cpp
void add_imputed_censoring(LabelledTrace& trace, Sharing& sharing);

// The values of sums of shares at a few fixed points, as [point][sum]. probe.cpp
std::vector<std::vector<double>> probe(const LabelledTrace& trace, std::span<const std::vector<Share>> sums);
// The unconstrained vectors that it uses.
std::vector<std::vector<double>> probe_points(const LabelledTrace& trace);

}  // namespace warpfrog::stan
