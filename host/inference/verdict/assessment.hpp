// Turns a run's draws into its result, with the summary.
#pragma once

#include "host/inference/chains/chain_set.hpp"
#include "host/inference/draws/outputs.hpp"
#include "host/inference/sample.hpp"

namespace warpfrog {

// The smallest ESS among the unconstrained parameters, roughly. NaN if none has one.
double rough_ess(const KeptDraws& kept, Stage& stage);

// Fills in all of `result` that depends on the draws, for every element of `outputs`, and returns the
// evidence for the verdict. It reads `result.ess_target` and `result.superchains`. An incomplete result is
// neither summarised nor judged, because that would take most of the time.
RunEvidence assess(const KeptDraws& kept, const Outputs& outputs, const SampleOptions& options,
                   SampleResult& result);

// Fills in the summary of `result`, from values that cover every element of `outputs`.
void summarize_outputs(const Outputs& outputs, Draws& result);

// Drops the parameters that only the verdict needed.
void drop_unkept(const Outputs& outputs, Draws& result);

Verdict incomplete_verdict();

// Fails a verdict for a fault that more draws cannot cure. Its warning goes first.
void overrule(Verdict& verdict, std::string warning);

}  // namespace warpfrog
