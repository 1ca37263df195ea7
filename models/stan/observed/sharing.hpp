// The steps that share a log density out among its observations. `Attribution` runs them.
#pragma once

#include "models/stan/observed/summands.hpp"

namespace warpfrog::stan {

// The part of the log density that belongs to one observation.
struct Group {
  // The origins of its numbers. A censored observation that is only counted has its limit's origin, if any.
  std::vector<int> origins = {};
  std::vector<Share> shares = {};
  // The observation is only counted: it has no value, and its censoring limit is not in a column of data.
  bool is_counted = false;

  // The members below describe an outcome that is transformed before it meets its distribution.
  bool is_transformed = false;
  bool is_decreasing = false;
  // The shares hold a Jacobian that depends on parameters.
  bool has_varying_jacobian = false;
  // The constant to add to the shares to get the log density of the untransformed observation.
  double correction = 0;
};

struct Sharing {
  // The groups are in data order, with the counted ones last.
  std::vector<Group> groups;
  std::vector<Share> prior, jacobian;
  // The constants that are computed from all the observations, as `-sum(log(y))` is.
  std::vector<Share> constants;
};

// A part of a term that no distribution gives to an observation or to the prior.
struct Leftover {
  Share share;
  // The reach of the whole term that the share is part of.
  Reach whole;
  // The part stands in a sum with observations, or under a condition on them.
  bool is_beside_observations = false;
  // The part's weight or sign suggests that it normalises observations, but it does not pair up with them.
  bool is_suspect = false;
};

// Tells whether a distribution of something that is not data looks like those of the observations.
class Likeness {
 public:
  explicit Likeness(const LabelledTrace& trace);

  // Whether the row has an observation's very parameters, or its family and parameters that read predictors.
  bool are_like(const Factor& row) const;

 private:
  const LabelledTrace& trace_;
  std::set<std::uint64_t> laws_;
  std::set<std::string_view> families_;
};

// Throws UserError, naming the line, for a term that it cannot place. `is_named` says that the user listed
// the observed variables, so any term that reads none of them is prior. Defined in sorter.cpp.
Sharing share_out(LabelledTrace& trace, const std::vector<std::string>& observed, bool is_named);

// Gives observations the leftovers that normalise them, and returns the others. normalisers.cpp
std::vector<Leftover> share_normalisers(const LabelledTrace& trace, std::vector<Leftover> leftovers,
                                        Sharing& sharing);

// Where the program gives the density of a transformed observation, makes its group a density of the
// observation itself. Removes the leftovers that are such Jacobians. Defined in jacobians.cpp.
void add_jacobians(LabelledTrace& trace, std::vector<Leftover>& leftovers, Sharing& sharing);

// Turns each bounded parameter that imputes a censored outcome into a censored observation (imputed.cpp).
void add_imputed_censoring(LabelledTrace& trace, Sharing& sharing);

// The values of sums of shares at a few fixed points, as [point][sum]. probe.cpp
std::vector<std::vector<double>> probe(const LabelledTrace& trace, std::span<const std::vector<Share>> sums);
// Returns the unconstrained vectors at which `probe` evaluates.
std::vector<std::vector<double>> probe_points(const LabelledTrace& trace);

}  // namespace warpfrog::stan
