// Writes the sparse factorisation Q = L D L' as nodes of the current graph, or as numbers if Q is known.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "models/graph/latents/precision.hpp"

namespace warpfrog::latents {

// Given its neighbours, a pivot's latent is normal around `mean - multipliers . neighbours`.
struct Conditional {
  Real mean, sd, log_sd;
  std::vector<Real> multipliers;
};

// The numbers that Q and r are made of.
struct Ingredients {
  std::function<Real(Symbol)> value;
  std::span<const double> sites, effect_means;  // as for `Precision::visit`
  std::span<const double> weak_priors;          // a mean and a precision for each input
};

// Returns a conditional for each pivot.
std::vector<Conditional> factorise(const Precision& precision, std::span<const Pivot> pivots,
                                   const Ingredients& ingredients);

}  // namespace warpfrog::latents
