// Splits a log density into what is quadratic in the latents, which is kept exactly, and the rest. The rest
// reads the latents through affine nodes, and gets a *site* on each: a parabola `b t - h t^2 / 2` in the
// node's value t, which stands for it near the posterior.
#pragma once

#include <span>
#include <vector>

#include "models/graph/latents/forms.hpp"

namespace warpfrog::latents {

// number * weight * forms[left] * forms[right], and times entry `fitted` of the table of sites if it has one.
struct Factor {
  Symbol weight;
  int left, right;
  double number;
  int fitted = absent;
};

// The parts of the density that are not quadratic, as a function of the nodes that have sites.
struct Remainder {
  // From a point to the inputs of `density`.
  Graph arguments{0};
  // Its first inputs are the nodes that have sites.
  Graph density{0};
  int sites = 0;
};

struct Quadratic {
  // The first is the number 1.
  std::vector<Form> forms = {{Monomial()}};
  std::vector<Factor> factors;
  Remainder remainder;
};

// Splits the sum of `terms`. It adds symbols to `graph`, which must hold no array nodes. Throws TooDense.
Quadratic split_density(Graph& graph, std::span<const Graph::Term> terms, const std::vector<bool>& is_latent);

// The table of sites, b and h of each in turn, from points [count][inputs] of the posterior.
std::vector<double> fit_sites(const Remainder& remainder, std::span<const double> points);

}  // namespace warpfrog::latents
