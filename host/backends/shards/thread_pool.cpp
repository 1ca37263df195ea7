#include "host/backends/shards/thread_pool.hpp"

#include <future>
#include <optional>
#include <vector>

#include "host/support/stop.hpp"

namespace warpfrog {

// This avoids TBB, because the threads may wait for GPUs, and must all run however few cores there are.
void at_once(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::vector<std::future<void>> others;
  for (std::size_t i = 1; i < count; ++i) {
    others.push_back(std::async(std::launch::async, [&work, i, stop = StopScope::token()] {
      const StopScope scope(stop);
      work(i);
    }));
  }
  work(0);
  for (std::future<void>& other : others) other.get();
}

namespace {

class ThreadPool final : public ShardPool {
 public:
  ThreadPool(std::size_t count, const std::function<std::unique_ptr<Backend>(std::size_t)>& open)
      : shards_(count) {
    // The first shard opens alone, so that the others find its kernel in the cache.
    shards_[0].emplace(open(0));
    at_once(count, [&](std::size_t i) {
      if (i > 0) shards_[i].emplace(open(i));
    });
  }

  Backend& first() override { return shards_[0]->backend(); }

  std::vector<Message> ask(std::vector<Message> requests) override {
    std::vector<Message> replies(requests.size());
    at_once(requests.size(), [&](std::size_t i) {
      if (!requests[i].empty()) replies[i] = shards_[i]->answer(requests[i]);
    });
    return replies;
  }

 private:
  std::vector<std::optional<Shard>> shards_;
};

}  // namespace

std::unique_ptr<ShardPool> make_thread_pool(
    std::size_t count, const std::function<std::unique_ptr<Backend>(std::size_t)>& open) {
  return std::make_unique<ThreadPool>(count, open);
}

}  // namespace warpfrog
