// The distributions of a category that the regressions build on.
#pragma once

#include <span>

#include "models/library/value.hpp"

namespace warpfrog {

// The log mass of the outcomes `y`, which share one vector of logits.
Real categorical_logit_log_mass(std::span<const Real> y, std::span<const Real> logits);

// The arguments are those of `ordered_logistic_lpmf`.
Real ordered_logistic_log_mass(const Value& y, const Value& eta, const Value& cutpoints);

}  // namespace warpfrog
