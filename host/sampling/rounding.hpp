#pragma once

#include "host/sampling/ensemble.hpp"
#include "host/sampling/sample.hpp"

namespace warpfrog {

// For a run in single precision. It evaluates some of the draws again in double precision, and fails the
// verdict if rounding could have moved a posterior mean by more than its Monte Carlo error.
void judge_rounding(const Model& model, const Trace& trace, SampleResult& result);

}  // namespace warpfrog
