#include "models/graph/latents/elimination.hpp"

#include <algorithm>
#include <set>

namespace warpfrog::latents {

std::vector<Pivot> order_pivots(Couplings couplings, const std::vector<bool>& wanted, double most_entries,
                                double most_work) {
  // An intercept is coupled to every latent. So a list keeps those that are gone, and only its count is
  // exact.
  std::vector<std::size_t> counts;
  std::set<std::pair<std::size_t, int>> queue;
  for (int i = 0; i < std::ssize(couplings); ++i) {
    counts.push_back(couplings[i].size());
    if (wanted[i]) queue.emplace(counts[i], i);
  }
  std::vector<bool> is_gone(couplings.size());
  std::vector<Pivot> pivots;
  while (!queue.empty()) {
    const int latent = queue.extract(queue.begin()).value().second;
    Pivot pivot{latent, std::move(couplings[latent])};
    std::erase_if(pivot.neighbours, [&](int i) { return is_gone[i]; });
    most_entries -= static_cast<double>(pivot.neighbours.size());
    most_work -= work_of(pivot);
    if (most_entries < 0 || most_work < 0) break;
    is_gone[latent] = true;
    for (const int i : pivot.neighbours) {
      queue.erase({counts[i]--, i});
      std::vector<int>& own = couplings[i];
      for (const int j : pivot.neighbours) {
        const auto place = std::ranges::lower_bound(own, j);
        if (j == i || (place != own.end() && *place == j)) continue;
        own.insert(place, j);
        ++counts[i];
      }
      if (wanted[i]) queue.emplace(counts[i], i);
    }
    pivots.push_back(std::move(pivot));
  }
  return pivots;
}

}  // namespace warpfrog::latents
