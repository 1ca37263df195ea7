#include "host/inference/modes/stuck.hpp"

#include <algorithm>
#include <cmath>

#include "host/inference/modes/atlas.hpp"
#include "host/inference/modes/curvature.hpp"

namespace warpfrog::modes {

std::vector<StuckPlace> weigh_stuck(Objective& objective, const ChainPlace& leader,
                                    const std::vector<ChainPlace>& stuck) {
  using Finding = StuckPlace::Finding;
  std::vector<ChainPlace> chains = stuck;
  chains.push_back(leader);
  std::vector<Location> starts;
  std::vector<double> log_masses;
  for (const ChainPlace& chain : chains) {
    Weight weight = weigh(objective, chain.location);
    log_masses.push_back(weight.log_mass + chain.log_integer_volume);
    // With its own scales, a climb's first step cannot jump out of a narrow mode.
    starts.push_back({chain.location.point, std::move(weight.scales)});
  }
  // The leader climbs last, so that even an unfinished climb of its can be matched to another chain's mode.
  Atlas atlas(objective);
  std::vector<std::optional<std::size_t>> modes;
  for (const Climb& own : climb(objective, starts, {.most_evaluations = 150}))
    modes.push_back(atlas.add(own));

  const auto dimension =
      std::ranges::count_if(leader.location.scales, [](double scale) { return scale > 0; });
  const double leading_mass = modes.back() ? atlas.modes()[*modes.back()].log_mass + leader.log_integer_volume
                                           : log_masses.back() + static_cast<double>(dimension) / 2;
  const double margin = negligible_log_mass(leader.location);
  std::vector<StuckPlace> places;
  for (std::size_t k = 0; k < stuck.size(); ++k) {
    const double own_weight = log_masses[k] - log_masses.back();
    if (own_weight > -margin) {
      places.push_back({Finding::real, starts[k], own_weight});
    } else if (!modes[k] || modes[k] == modes.back()) {
      places.push_back({Finding::negligible_slope, starts[k], own_weight});
    } else {
      const Mode& mode = atlas.modes()[*modes[k]];
      const double log_weight = mode.log_mass + stuck[k].log_integer_volume - leading_mass;
      places.push_back({log_weight > -margin ? Finding::below_real_mode : Finding::negligible_mode, mode.peak,
                        log_weight});
    }
  }
  return places;
}

}  // namespace warpfrog::modes
