// The prior: a model without its observations.
#pragma once

#include "models/stan/observed/attribution.hpp"

namespace warpfrog::stan {

// Throws UserError that names a parameter which has neither a distribution nor a bounded range.
void require_proper_prior(const Attribution& attribution);

struct ParameterPrior {
  std::string name;
  // Each element has a distribution, a term that may be one, or a bounded range.
  bool is_proper = false;
  // The scale of its prior depends on parameters, and it is not declared with a multiplier.
  bool is_centred = false;
};

// Describes each parameter's prior, or returns nothing if the model cannot be traced.
std::vector<ParameterPrior> describe_priors(const Model& model);

// Draws each parameter from its own distribution, after those that it depends on. The inputs are a seed and
// the number of the draw, and the outputs are the unconstrained vector, then whether the program accepts it.
// Nothing where that would not give the prior, as for an ordered vector, or a bound that cuts a distribution
// whose parameters vary.
std::optional<Graph> trace_ancestral_draw(const Attribution& attribution);

// Like `trace_ancestral_draw`, for starting points, which need only lie in the prior's bulk. The outputs are
// the unconstrained vector, with NaN for a parameter that cannot be drawn and those that depend on it.
std::optional<Graph> trace_prior_starts(const Model& model);

}  // namespace warpfrog::stan
