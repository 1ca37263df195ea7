#include "host/backends/shards/sharded_backend.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace warpfrog {
namespace {

class ShardedBackend final : public Backend {
 public:
  ShardedBackend(std::unique_ptr<ShardPool> pool, Split split, int width, int chains)
      : pool_(std::move(pool)),
        split_(std::move(split)),
        width_(width),
        own_chains_(split_.shares(chains).front().count),
        has_metric_(split_.speeds.size()) {}

  Densities evaluate(const double* points, std::size_t count) override {
    // The first shard evaluates this few points alone, in no more time than one step of a launch.
    if (count <= own_chains_) return pool_->first().evaluate(points, count);
    std::vector<Message> requests;
    for (const Share share : split_.shares(count))
      requests.push_back(share.count > 0 ? density_request(points, width_, share) : Message());
    Densities densities;
    for (const Message& reply : pool_->ask(std::move(requests))) {
      if (!reply.empty()) read_density_reply(reply, densities);
    }
    return densities;
  }

  void advance(const Launch& launch) override {
    remember(std::span(launch.metric.numbers, launch.metric.size()));
    const std::vector<Share> shares = split_.shares(launch.chains);
    std::vector<Message> requests(shares.size());
    for (std::size_t i = 0; i < shares.size(); ++i) {
      if (shares[i].count == 0) continue;
      requests[i] = launch_request(launch, shares[i], !has_metric_[i]);
      has_metric_[i] = true;
    }
    const std::vector<Message> replies = pool_->ask(std::move(requests));
    for (std::size_t i = 0; i < shares.size(); ++i) {
      if (shares[i].count > 0) read_launch_reply(replies[i], launch, shares[i]);
    }
  }

  Device& device() const override { return pool_->first().device(); }

  double host_bytes(int chains, int max_depth, int threads) const override {
    return pool_->first().host_bytes(static_cast<int>(split_.shares(chains).front().count), max_depth,
                                     threads);
  }

  double work() const override { return pool_->first().work(); }

 private:
  // The metric is sent only when it changes. A dense one can dwarf a request, and is fixed after warm-up.
  void remember(std::span<const double> metric) {
    if (std::ranges::equal(metric, metric_)) return;
    metric_.assign(metric.begin(), metric.end());
    has_metric_.assign(has_metric_.size(), false);
  }

  std::unique_ptr<ShardPool> pool_;
  Split split_;
  std::size_t width_;
  std::size_t own_chains_;
  std::vector<double> metric_;
  std::vector<bool> has_metric_;
};

}  // namespace

std::vector<Share> Split::shares(std::size_t count) const {
  const std::size_t granules = (count + granule - 1) / granule;
  const std::size_t total = std::accumulate(speeds.begin(), speeds.end(), std::size_t{0});
  std::vector<Share> result;
  std::size_t first = 0, so_far = 0;
  for (const int speed : speeds) {
    so_far += speed;
    const std::size_t end = std::min(count, (granules * so_far + total - 1) / total * granule);
    result.push_back({first, end - first});
    first = end;
  }
  return result;
}

std::unique_ptr<Backend> make_sharded_backend(std::unique_ptr<ShardPool> pool, Split split, int width,
                                              int chains) {
  return std::make_unique<ShardedBackend>(std::move(pool), std::move(split), width, chains);
}

}  // namespace warpfrog
