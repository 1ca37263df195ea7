// Finds the chains that sit where the posterior has no mass to speak of, and restarts them from the others.
#pragma once

#include <cstddef>
#include <vector>

#include "host/inference/chains/chain_set.hpp"

namespace warpfrog {

struct Standing {
  double log_density = 0;  // the mean over the chain's recent draws
  double log_mass = 0;     // `log_density` plus the log volume that the slopes around the chain imply
  // How far the chain trails the leaders in both measures, beyond chance. It is positive for a straggler.
  double deficit = 0;

  bool is_straggler() const { return deficit > 0; }
};

// Gives each straggler the window of another chain. What it met on its way must not shape the metric once it
// has arrived.
void forget_stragglers(ChainSet& chain_set, const std::vector<Standing>& standings);

}  // namespace warpfrog
