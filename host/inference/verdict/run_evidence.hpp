// What a run has learnt beyond its draws, from the search for modes and the probe of its step, as the verdict
// and the result need it.
#pragma once

#include "host/inference/run_state.hpp"
#include "host/inference/sample.hpp"

namespace warpfrog {

// Whether the draws from `first` on have divergences, or other signs of a step that is too long somewhere.
bool shows_instability(const KeptDraws& kept, std::size_t first);

// Returns evenly spaced draws from `first` on, in the layout that `stiffness::probe` takes.
std::vector<double> draws_for_probe(const KeptDraws& kept, std::size_t first);

// Fills in what `evidence` says of the step. The first `coarse_draws` were made before it became adaptive.
void add_step_evidence(const WarmupState& warmup, const ChainSet& chain_set, std::size_t coarse_draws,
                       RunEvidence& evidence);

// Fails the verdict if the search left doubt. A verdict that had already failed is told of the modes found.
void judge_search(const MoverState& state, Verdict& verdict);

// Returns nothing if the program cannot be analysed. What the chains standardise does not count as centred.
std::optional<ProgramTraits> traits_of(const Model& model, const ChainSet& chain_set);

// `summary` begins with the elements of all parameters.
std::vector<MovedChains> describe_moves(const MoverState& state, const Model& model,
                                        std::span<const NamedSummary> summary);

}  // namespace warpfrog
