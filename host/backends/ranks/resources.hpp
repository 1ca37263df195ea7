// Divides each machine's cores and GPUs among its ranks.
#pragma once

#include <string>
#include <vector>

namespace warpfrog {

using Cores = std::vector<int>;

// Returns the cores on which a process may run, or none if that is unknown. Process 0 is this one.
Cores cores_of(int process);

// Binds this process to the cores. TBB reads the binding only once, so call this before any parallel work.
void run_on(const Cores& cores);

struct Place {
  std::string machine;
  std::string visible_gpus;  // their UUIDs, in the order of their ordinals
  Cores cores;

  std::string describe(std::size_t rank) const { return "rank " + std::to_string(rank) + " on " + machine; }
};

struct RankResources {
  int threads = 1;
  int machine_cores = 0;  // the cores of all ranks on its machine together
  bool is_first_on_machine = true;
  int gpu_turn = 0;  // its index among the `gpu_takers` ranks that see the same GPUs
  int gpu_takers = 1;
};

std::vector<RankResources> divide_resources(const std::vector<Place>& places);

}  // namespace warpfrog
