#include "models/graph/latents/elimination.hpp"

#include <set>

namespace warpfrog::latents {

std::optional<std::vector<Pivot>> order_pivots(const Couplings& couplings, const std::vector<bool>& wanted,
                                               std::size_t most_neighbours, double budget) {
  std::vector<std::set<int>> neighbours;
  std::set<std::pair<std::size_t, int>> queue;
  for (int i = 0; i < std::ssize(couplings); ++i) {
    neighbours.emplace_back(couplings[i].begin(), couplings[i].end());
    if (wanted[i]) queue.emplace(couplings[i].size(), i);
  }
  std::vector<Pivot> pivots;
  while (!queue.empty() && queue.begin()->first <= most_neighbours) {
    const auto [count, latent] = queue.extract(queue.begin()).value();
    budget -= static_cast<double>(count * (count + 1)) / 2;
    if (budget < 0) return {};
    const Pivot& pivot =
        pivots.emplace_back(Pivot{latent, {neighbours[latent].begin(), neighbours[latent].end()}});
    for (const int i : pivot.neighbours) {
      queue.erase({neighbours[i].size(), i});
      neighbours[i].insert(pivot.neighbours.begin(), pivot.neighbours.end());
      neighbours[i].erase(i);
      neighbours[i].erase(latent);
      if (wanted[i]) queue.emplace(neighbours[i].size(), i);
    }
  }
  return pivots;
}

}  // namespace warpfrog::latents
