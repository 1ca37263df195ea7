#pragma once

#include <memory>

#include "host/backends/ranks/roster.hpp"
#include "host/backends/recipe.hpp"
#include "host/backends/shards/sharded_backend.hpp"

namespace warpfrog {

// Makes a pool of the first `count` ranks, which replaces any earlier one. This rank uses `gpu`. Another
// rank's failure is thrown here. A stop throws Stopped without waiting for ranks, as one may be dead.
std::unique_ptr<ShardPool> make_rank_pool(const Roster& roster, std::size_t count, BackendRecipe recipe,
                                          std::shared_ptr<Gpu> gpu);

}  // namespace warpfrog
