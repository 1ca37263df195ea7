// Finds the parameters of a model that are latents: those whose spread or place other parameters decide.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "models/graph/graph.hpp"
#include "models/graph/support.hpp"

namespace warpfrog::latents {

// All are by input.
struct Choice {
  // The latents, and whatever is added to them, such as an intercept.
  std::vector<bool> is_latent;
  // The other inputs that scale the latents or enter their priors.
  std::vector<bool> is_hyperparameter;
  // Those that are the logit of a parameter between two bounds.
  std::vector<bool> is_logit;
};

// Takes whole variables, the largest first, as long as the density stays linear where it was in the earlier
// ones. Empty if the model has no hierarchy. The graph may hold array nodes.
std::optional<Choice> choose_latents(const Graph& log_density, std::span<const Support> parameters);

}  // namespace warpfrog::latents
