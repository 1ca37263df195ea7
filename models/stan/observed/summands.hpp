// Takes the terms of a labelled trace apart, down to its distributions.
#pragma once

#include "models/stan/observed/labelled_trace.hpp"

namespace warpfrog::stan {

// A node in a sum, with its known coefficient.
struct Summand {
  Real value;
  Real weight = 1;
  // The observation that the sum around it belongs to.
  Owner context = nobody;

  bool is_negative() const { return weight.value() < 0; }
};

// `weight * value`, where `condition` holds.
struct Share {
  Real value;
  Real weight = 1;
  Real condition = 1;
  // Null for the terms of a constraint, of a loop of unknown length, or of a C++ function.
  const Statement* statement = nullptr;
  Site site = 0;
};

// Splits sums, and products with known numbers, wherever `goes_into` allows it.
std::vector<Summand> summands(const LabelledTrace& trace, Summand whole,
                              const std::function<bool(Real)>& goes_into);

// Splits `whole` down to its factors and the summands beside them.
std::vector<Summand> summands(const LabelledTrace& trace, Summand whole);

// Also splits running sums whose steps branch on an observation, which adds nodes to the graph.
std::vector<Summand> summands_of_term(LabelledTrace& trace, Summand whole);

// These copy shares into the current graph.
Real copy_share(Copier& copy, const Share& share);
Real copy_total(Copier& copy, std::span<const Share> shares);

}  // namespace warpfrog::stan
