// The prior: a model without its observations.
#pragma once

#include "models/stan/observed/attribution.hpp"

namespace warpfrog::stan {

// Throws UserError that names a parameter which has neither a distribution nor a bounded range.
void require_proper_prior(const Attribution& attribution);

// Draws each parameter from its own distribution, after those that it depends on. The inputs are a seed and
// the number of the draw, and the outputs are the unconstrained vector, then whether the program accepts it.
// Nothing where that would not give the prior, as for an ordered vector, or a bound that cuts a distribution
// whose parameters vary.
std::optional<Graph> trace_ancestral_draw(const Attribution& attribution);

}  // namespace warpfrog::stan
