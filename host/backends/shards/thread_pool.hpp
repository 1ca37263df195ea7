#pragma once

#include <functional>
#include <memory>

#include "host/backends/shards/sharded_backend.hpp"

namespace warpfrog {

// Calls `work(0)` on this thread, and the others up to `count` each on a thread of its own.
void at_once(std::size_t count, const std::function<void(std::size_t)>& work);

// Pools the back ends `open(0)` to `open(count - 1)`. All but the first are made and used on their own
// threads, so the caller keeps the first one's CUDA context, where Thrust finds the staged draws.
std::unique_ptr<ShardPool> make_thread_pool(std::size_t count,
                                            const std::function<std::unique_ptr<Backend>(std::size_t)>& open);

}  // namespace warpfrog
