#include "host/backends/ranks/rank_pool.hpp"

#include <fmt/core.h>

#include <chrono>
#include <csignal>
#include <functional>
#include <optional>
#include <stdexcept>
#include <thread>
#include <utility>

#include "host/backends/ranks/worker.hpp"
#include "host/support/stop.hpp"

namespace warpfrog {
namespace {

using namespace std::chrono_literals;

// Another rank got a signal. A launcher signals every rank, so this waits a little before raising it here.
[[noreturn]] void share_signal(int signal) {
  for (int naps = 0; true; ++naps) {
    throw_if_stopped();
    if (naps == 30) std::raise(signal);
    std::this_thread::sleep_for(10ms);
  }
}

class RankPool final : public ShardPool {
 public:
  RankPool(const Roster& roster, std::size_t count, BackendRecipe recipe, std::shared_ptr<Gpu> gpu)
      : roster_(roster) {
    const auto packed = std::make_shared<Message>(recipe.packed());
    // One rank on each machine compiles the kernel, and its neighbours then find that in the cache.
    std::vector<Packet> firsts, others;
    for (int rank = 1; rank < static_cast<int>(count); ++rank)
      (roster.resources[rank].is_first_on_machine ? firsts : others).push_back({rank, Tag::open, packed});
    exchange(firsts, [&] { own_.emplace(std::move(recipe), roster.resources[0], std::move(gpu)); });
    exchange(others, [] {});
  }

  Backend& first() override { return own_->backend(); }

  std::vector<Message> ask(std::vector<Message> requests) override {
    std::vector<Packet> orders;
    for (int rank = 1; rank < std::ssize(requests); ++rank) {
      if (!requests[rank].empty()) orders.push_back(Packet::of(rank, Tag::work, std::move(requests[rank])));
    }
    std::vector<Message> replies(requests.size());
    for (const Packet& reply : exchange(orders, [&] { replies[0] = own_->answer(requests[0]); }))
      replies[reply.peer] = std::move(*reply.body);
    return replies;
  }

 private:
  std::vector<Packet> exchange(const std::vector<Packet>& orders, const std::function<void()>& own_work) {
    throw_if_stopped();
    Communicator& communicator = roster_.communicator;
    for (const Packet& order : orders) communicator.send(order);
    communicator.wait(StopScope::is_stopped);
    for (const Packet& order : orders) communicator.expect(order.peer);
    try {
      own_work();
      if (!communicator.wait(StopScope::is_stopped)) throw Stopped();
    } catch (...) {
      for (const Packet& order : orders) communicator.send({order.peer, Tag::stop});
      throw;
    }
    std::vector<Packet> replies = communicator.collect();
    for (const Packet& reply : replies) check(reply);
    return replies;
  }

  void check(const Packet& reply) const {
    ByteReader message(*reply.body);
    if (reply.tag == Tag::signal) share_signal(message.read<int>());
    if (reply.tag != Tag::failure) return;
    std::string cause;
    message(cause);
    throw std::runtime_error(fmt::format("{}: {}", roster_.places[reply.peer].describe(reply.peer), cause));
  }

  const Roster& roster_;
  std::optional<RankShard> own_;
};

}  // namespace

std::unique_ptr<ShardPool> make_rank_pool(const Roster& roster, std::size_t count, BackendRecipe recipe,
                                          std::shared_ptr<Gpu> gpu) {
  return std::make_unique<RankPool>(roster, count, std::move(recipe), std::move(gpu));
}

}  // namespace warpfrog
