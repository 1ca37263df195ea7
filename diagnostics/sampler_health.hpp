// The part of the verdict that reads the sampler's own statistics: divergences, energy and tree depth.
#pragma once

#include <string>

#include "diagnostics/findings.hpp"

namespace warpfrog::diagnostics {

// `ess` is the smallest among the parameters.
void judge_sampler(const RunEvidence& run, double ess, Findings& findings);

// How this run's user can get a smaller step, as the start of a sentence or the rest of one: "raise ...".
std::string smaller_step_advice(const RunEvidence& run);

}  // namespace warpfrog::diagnostics
