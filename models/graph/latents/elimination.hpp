// The order in which a sparse Cholesky factor takes the latents.
#pragma once

#include <optional>
#include <vector>

namespace warpfrog::latents {

// A latent, and those that it is coupled to once the earlier ones are integrated out.
struct Pivot {
  int latent;
  std::vector<int> neighbours;  // ascending
};

// For each input, the others that it is coupled to, in ascending order.
using Couplings = std::vector<std::vector<int>>;

// Takes the `wanted` latent with the fewest neighbours, until none has at most `most_neighbours`. Empty if
// the factor would need more than `budget` multiply-adds.
std::optional<std::vector<Pivot>> order_pivots(const Couplings& couplings, const std::vector<bool>& wanted,
                                               std::size_t most_neighbours, double budget);

}  // namespace warpfrog::latents
