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
  int granule = 1;          // this many chains run together at the cost of one

  // Divides `count` items by speed. A share may be empty, but the first is not unless `count` is 0.
  std::vector<Share> shares(std::size_t count) const;
};

// The result gives exactly what the pool's first back end would alone. `width` is the number of the kernel's
// inputs, and `chains` is the number of chains in the run.
std::unique_ptr<Backend> make_sharded_backend(std::unique_ptr<ShardPool> pool, Split split, int width,
                                              int chains);

}  // namespace warpfrog
