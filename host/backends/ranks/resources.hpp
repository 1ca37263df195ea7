// Divides each machine's cores and GPUs among its ranks.
#pragma once

#include <string>
#include <vector>

namespace warpfrog {

using Cores = std::vector<int>;

// Where a process may run; 0 is this one. Empty if that cannot be told.
Cores cores_of(int process);

// TBB looks at this once, so it must come first.
void run_on(const Cores& cores);

struct Place {
  std::string machine;
  std::string visible_gpus;  // their UUIDs, in the order of their ordinals
  Cores cores;

  std::string describe(std::size_t rank) const { return "rank " + std::to_string(rank) + " on " + machine; }
};

struct RankResources {
  int threads = 1;
  int machine_cores = 0;  // of all its machine's ranks together
  bool is_first_on_machine = true;
  int gpu_turn = 0;  // among the `gpu_takers` ranks that see the same GPUs
  int gpu_takers = 1;
};

std::vector<RankResources> divide_resources(const std::vector<Place>& places);

}  // namespace warpfrog
