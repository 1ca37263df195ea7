// Turns a run's draws into its result, with the summary.
#pragma once

#include "host/inference/chains/chain_set.hpp"
#include "host/inference/draws/outputs.hpp"
#include "host/inference/sample.hpp"

namespace warpfrog {

// The smallest ESS among the unconstrained parameters from draw `first` on, roughly. NaN if none has one.
double rough_ess(const KeptDraws& kept, std::size_t first, Stage& stage);

// Fills in all of `result` that depends on the draws, but the verdict. Its `ess_target` and `superchains` are
// read. Values and summaries cover every element of `outputs`. A result that is not complete is neither
// summarised nor judged, which would take most of the time. For any other, it returns what the draws give
// the verdict to go on.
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
