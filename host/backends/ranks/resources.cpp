#include "host/backends/ranks/resources.hpp"

#include <sched.h>

#include <algorithm>
#include <map>
#include <utility>

namespace warpfrog {
namespace {

// One cpu_set_t is too small for the largest machines.
struct CoreSet {
  static constexpr int size = 8 * CPU_SETSIZE;
  cpu_set_t sets[size / CPU_SETSIZE]{};
};

}  // namespace

Cores cores_of(int process) {
  CoreSet set;
  sched_getaffinity(process, sizeof set, set.sets);
  Cores cores;
  for (int core = 0; core < CoreSet::size; ++core) {
    if (CPU_ISSET_S(core, sizeof set, set.sets)) cores.push_back(core);
  }
  return cores;
}

void run_on(const Cores& cores) {
  CoreSet set;
  for (const int core : cores) CPU_SET_S(core, sizeof set, set.sets);
  // If it fails, the process stays where it was.
  sched_setaffinity(0, sizeof set, set.sets);
}

std::vector<RankResources> divide_resources(const std::vector<Place>& places) {
  std::vector<RankResources> resources(places.size(), {.threads = 0});
  std::map<std::string, std::map<int, std::vector<std::size_t>>> claims;  // by machine and core
  std::map<std::pair<std::string, std::string>, int> gpu_takers;
  for (std::size_t rank = 0; rank < places.size(); ++rank) {
    const Place& place = places[rank];
    resources[rank].is_first_on_machine = !claims.contains(place.machine);
    resources[rank].gpu_turn = gpu_takers[{place.machine, place.visible_gpus}]++;
    for (const int core : place.cores) claims[place.machine][core].push_back(rank);
  }
  const auto threads = [&](std::size_t rank) -> int& { return resources[rank].threads; };
  for (const auto& machine : claims) {
    for (const auto& core : machine.second) ++threads(std::ranges::min(core.second, {}, threads));
  }
  for (std::size_t rank = 0; rank < places.size(); ++rank) {
    const Place& place = places[rank];
    resources[rank].threads = std::max(resources[rank].threads, 1);
    resources[rank].machine_cores = static_cast<int>(claims[place.machine].size());
    resources[rank].gpu_takers = gpu_takers[{place.machine, place.visible_gpus}];
  }
  return resources;
}

}  // namespace warpfrog
