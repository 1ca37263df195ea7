#pragma once

#include <oneapi/tbb/task_arena.h>

#include <memory>
#include <optional>

#include "host/backends/ranks/communicator.hpp"
#include "host/backends/ranks/resources.hpp"
#include "host/backends/recipe.hpp"
#include "host/backends/shards/shard.hpp"

namespace warpfrog {

// A shard on one rank's GPU, or on its share of the cores.
class RankShard {
 public:
  // The shard opens its own GPU if the recipe needs one and `gpu` is null.
  RankShard(BackendRecipe recipe, const RankResources& allotment, std::shared_ptr<Gpu> gpu = nullptr);

  Backend& backend() { return shard_.backend(); }
  Message answer(const Message& request);

 private:
  tbb::task_arena arena_;
  Shard shard_;
};

// Works for rank 0 until dismissed. Returns the exit status, or nothing if this rank is to run on its own.
std::optional<int> serve_rank_zero(Communicator& communicator);

}  // namespace warpfrog
