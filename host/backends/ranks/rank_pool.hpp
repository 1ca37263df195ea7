#pragma once

#include <memory>

#include "host/backends/ranks/roster.hpp"
#include "host/backends/recipe.hpp"
#include "host/backends/shards/sharded_backend.hpp"

namespace warpfrog {

// The first `count` ranks, of which this one uses `gpu`. It takes them from any earlier pool. A fault on
// another rank is thrown here. A stop does not wait for them, since one may be dead: it throws Stopped.
std::unique_ptr<ShardPool> make_rank_pool(const Roster& roster, std::size_t count, BackendRecipe recipe,
                                          std::shared_ptr<Gpu> gpu);

}  // namespace warpfrog
