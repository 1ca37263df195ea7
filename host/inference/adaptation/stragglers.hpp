// Finds the chains that sit where the posterior has no mass to speak of, and restarts them from the others.
#pragma once

#include <cstddef>
#include <vector>

#include "host/inference/chains/chain_set.hpp"

namespace warpfrog {

struct Standing {
  double log_density = 0;  // the mean
  double log_mass = 0;     // that plus the log volume that the slopes around the chain imply
  // How far it lies below the leaders in both, beyond what chance explains. Positive for a straggler.
  double deficit = 0;

  bool is_straggler() const { return deficit > 0; }
};

// From the last `draws` draws of the chains' history.
std::vector<Standing> rank_chains(ChainSet& chain_set, const History& history, std::size_t draws);

// A chain that is not a straggler for each chain in `stuck`. It comes from the same superchain where it can,
// and otherwise a whole superchain gets the same one, so that superchains still share a start.
std::vector<std::size_t> choose_donors(const std::vector<std::size_t>& stuck,
                                       const std::vector<Standing>& standings, std::size_t superchains);

}  // namespace warpfrog
