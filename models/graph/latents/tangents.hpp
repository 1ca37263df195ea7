// A bounded latent is a curved function of its input, so a normal density is not quadratic in that input. For
// the purpose of finding the map, a line through the function's values in the posterior takes its place
// there.
#pragma once

#include <span>
#include <vector>

#include "models/graph/graph.hpp"

namespace warpfrog::latents {

struct Linearised {
  // The log density. After the model's inputs it has two more for each line: the intercept and the slope.
  Graph graph;
  // Its terms, with the lines in place.
  std::vector<Graph::Term> terms;
  // Takes the model's inputs to the latent and the function of each line.
  Graph curves;
};

Linearised linearise(Graph log_density, const std::vector<bool>& is_latent);

// The intercepts and slopes, by least squares, from points [count][the model's inputs].
std::vector<double> fit_lines(const Graph& curves, std::span<const double> points);

}  // namespace warpfrog::latents
