// Faults of integer parameters on which all chains agree, so that no statistic of the draws shows them.
#pragma once

#include "host/inference/chains/chain_set.hpp"
#include "host/inference/sample.hpp"

namespace warpfrog {

// Fails the verdict if an integer presses against the 32-bit limit, or if a constraint froze a pair of them.
void judge_integers(const Model& model, const History& history, Backend& backend, Verdict& verdict);

}  // namespace warpfrog
