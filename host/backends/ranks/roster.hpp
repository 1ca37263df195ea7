// What rank 0 knows of the ranks that share its run.
#pragma once

#include <vector>

#include "host/backends/ranks/communicator.hpp"
#include "host/backends/ranks/resources.hpp"

namespace warpfrog {

struct Roster {
  Communicator& communicator;
  std::vector<Place> places;
  std::vector<RankResources> resources;
};

// Null unless this is rank 0 of several.
const Roster* joined_ranks();

}  // namespace warpfrog
