// The order in which a sparse Cholesky factor takes the latents.
#pragma once

#include <vector>

namespace warpfrog::latents {

// A latent, and those that it is coupled to once the earlier ones are integrated out.
struct Pivot {
  int latent;
  std::vector<int> neighbours;  // ascending
};

// For each input, the others that it is coupled to, in ascending order.
using Couplings = std::vector<std::vector<int>>;

// The multiply-adds that a pivot takes when Q is factored.
inline double work_of(const Pivot& pivot) {
  const auto count = static_cast<double>(pivot.neighbours.size());
  return count * (count + 1) / 2;
}

// Keeps taking the `wanted` latent with the fewest neighbours, while the factor has at most so many entries
// and takes at most so much work.
std::vector<Pivot> order_pivots(Couplings couplings, const std::vector<bool>& wanted, double most_entries,
                                double most_work);

}  // namespace warpfrog::latents
