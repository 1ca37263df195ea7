#pragma once

#include "host/inference/chains/chain_set.hpp"
#include "host/inference/sample.hpp"

namespace warpfrog {

// Checks a run in single precision by evaluating some of its draws again in double precision. It fails the
// verdict if rounding could have moved a posterior mean by more than its Monte Carlo error.
void judge_rounding(const Model& model, const History& history, SampleResult& result);

}  // namespace warpfrog
