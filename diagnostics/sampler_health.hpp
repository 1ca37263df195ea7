// The part of the verdict that reads the sampler's own statistics: divergences, energy and tree depth.
#pragma once

#include <string>

#include "diagnostics/findings.hpp"

namespace warpfrog::diagnostics {

// `ess` is the smallest among the parameters.
void judge_sampler(const RunEvidence& run, double ess, Findings& findings);

// Returns advice on how to get a smaller step in this run, as a phrase such as "raise ...".
std::string smaller_step_advice(const RunEvidence& run);

}  // namespace warpfrog::diagnostics
