// Looks for modes that the chains have not found, by climbs from starts far and wide.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "host/inference/modes/atlas.hpp"

namespace warpfrog::modes {

// What an unconstrained coordinate stands for.
enum class Axis : std::uint8_t {
  unbounded,
  scale,    // the logarithm of a parameter that is bounded on one side, which is most often a standard
            // deviation
  bounded,  // any other constrained number
  integer,
};

struct SearchPlan {
  std::vector<Location> chains;  // where some independent chains are, the heaviest first
  std::vector<Axis> axes;
  // Gives the prior's draw of this number, with NaN where it has none. Only a wide search calls it.
  std::function<Point(std::size_t)> draw_prior;
  std::uint32_t seed = 0;
  bool has_several_modes = false;  // as the chains have already shown
  // In evaluations: for the first look, which every run gets, and for a wide search.
  std::size_t glance_budget = 0;
  std::size_t budget = 0;
};

struct Search {
  // Where the density has no mode, as in a hierarchical model, these are its modes at fixed scales.
  std::vector<Mode> modes;
  std::vector<std::optional<std::size_t>> mode_of_chain;
  std::size_t climbs = 0;
  // If not, there are several modes, and so few climbs found the heaviest that a heavier one may be unseen.
  bool is_settled = true;
};

Search search_modes(Objective& objective, const SearchPlan& plan);

}  // namespace warpfrog::modes
