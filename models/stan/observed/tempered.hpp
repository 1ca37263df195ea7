// A log density in which each role has its own weight, so that one kernel serves every temperature, any
// power of the prior, and a density with or without its Jacobian.
#pragma once

#include <array>

#include "models/stan/model.hpp"

namespace warpfrog::stan {

// What the terms of each role are multiplied by. A power of 0 drops them, even where they are not finite.
struct Powers {
  static constexpr int count = 4;

  double jacobian = 1;
  double prior = 1;
  double likelihood = 1;
  double unknown = 1;

  // In the order of Role.
  std::array<double, count> constants() const { return {jacobian, prior, likelihood, unknown}; }
};

// The inputs are the unconstrained vector, and then `Powers::constants`. The model's requirements hold at any
// powers. A model with integer parameters gets no array nodes.
Graph tempered_density(const Model& model, int min_array_rows = 10000);

}  // namespace warpfrog::stan
