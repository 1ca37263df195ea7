// One back end over many: the GPUs of a machine, or the ranks of an MPI job.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "host/backends/shards/shard.hpp"

namespace warpfrog {

// Shards that work at the same time. The first is in this process, and works on the caller's thread.
class ShardPool {
 public:
  virtual ~ShardPool() = default;

  virtual Backend& first() = 0;

  // Shard i answers requests[i], unless that is empty.
  virtual std::vector<Message> ask(std::vector<Message> requests) = 0;
};

struct Split {
  std::vector<int> speeds;  // of each shard, in any unit
  int granule = 1;          // so many chains cost no more than one

  // A share may be empty, but not the first of a count above 0.
  std::vector<Share> shares(std::size_t count) const;
};

// Gives the very results of the pool's first back end alone. `width` is the number of the kernel's inputs,
// and `chains` that of the run.
std::unique_ptr<Backend> make_sharded_backend(std::unique_ptr<ShardPool> pool, Split split, int width,
                                              int chains);

}  // namespace warpfrog
