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
  scale,    // the logarithm of a parameter with one bound, most often a standard deviation
  bounded,  // any other constrained number
  integer,
};

struct SearchPlan {
  std::vector<Location> chains;  // where some independent chains are, the heaviest first
  std::vector<Axis> axes;
  // Returns the prior's draw with this index, with NaN where it has none. Only a wide search calls it.
  std::function<Point(std::size_t)> draw_prior;
  std::uint32_t seed = 0;
  bool has_several_modes = false;  // the chains have already shown several modes
  // The budgets count evaluations. Every run gets the first look, and only some go on to a wide search.
  std::size_t glance_budget = 0;
  std::size_t budget = 0;
};

struct Search {
  // Where the density has no mode, as in a hierarchical model, these are its modes at fixed scales.
  std::vector<Mode> modes;
  std::vector<std::optional<std::size_t>> mode_of_chain;
  std::size_t climbs = 0;
  // False if there are several modes, and so few climbs found the heaviest that a heavier one may be unseen.
  bool is_settled = true;
};

Search search_modes(Objective& objective, const SearchPlan& plan);

}  // namespace warpfrog::modes
