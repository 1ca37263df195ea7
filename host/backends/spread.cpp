#include "host/backends/spread.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "host/backends/ranks/rank_pool.hpp"
#include "host/backends/shards/thread_pool.hpp"
#include "host/support/option_text.hpp"

namespace warpfrog {
namespace {

// Uses only as many of the first shards as the chains need. Shard i runs `speeds[i]` granules at once.
Split split_for(const std::vector<int>& speeds, int granule, int chains) {
  Split split{.granule = granule};
  for (int room = 0; room < chains && split.speeds.size() < speeds.size();
       room += split.speeds.back() * granule)
    split.speeds.push_back(speeds[split.speeds.size()]);
  return split;
}

}  // namespace

Placement spread_over_gpus(BackendRecipe recipe, int chains, std::shared_ptr<Gpu> first,
                           std::span<const int> ordinals) {
  Split split = split_for(std::vector(ordinals.size(), 1), recipe.granule(), chains);
  Placement placement{
      .device = name_of(recipe.device.kind), .chains = chains, .devices = split.speeds.size()};
  if (placement.devices == 1) {
    placement.backend = make_backend(std::move(recipe), std::move(first));
    return placement;
  }
  std::unique_ptr<ShardPool> pool = make_thread_pool(placement.devices, [&](std::size_t i) {
    return make_backend(recipe, i == 0 ? first : open_gpu(recipe.device.kind, ordinals[i]));
  });
  placement.backend = make_sharded_backend(std::move(pool), std::move(split), recipe.kernel.inputs, chains);
  return placement;
}

Placement spread_over_ranks(BackendRecipe recipe, int chains, std::shared_ptr<Gpu> gpu, const Roster& ranks) {
  std::vector<int> speeds;
  int room = 0;
  for (const RankResources& allotment : ranks.resources) {
    speeds.push_back(gpu ? 1 : recipe.threads_of(allotment.threads));
    room += speeds.back() * recipe.granule();
  }
  Split split = split_for(speeds, recipe.granule(), chains);
  Placement placement{
      .device = name_of(recipe.device.kind), .chains = chains, .devices = split.speeds.size()};
  if (placement.devices < speeds.size()) {
    placement.advice =
        fmt::format("the chains are enough for only {} of the {} ranks. {} would use all", placement.devices,
                    speeds.size(), option_with("chains", std::to_string(room)));
  }
  const int width = recipe.kernel.inputs;
  placement.backend =
      make_sharded_backend(make_rank_pool(ranks, placement.devices, std::move(recipe), std::move(gpu)),
                           std::move(split), width, chains);
  return placement;
}

}  // namespace warpfrog
