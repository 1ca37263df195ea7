#include "host/backends/ranks/worker.hpp"

#include <atomic>
#include <chrono>
#include <csignal>
#include <future>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "host/support/stop.hpp"

namespace warpfrog {
namespace {

using namespace std::chrono_literals;

std::unique_ptr<Backend> open_backend(BackendRecipe recipe, const RankResources& allotment,
                                      std::shared_ptr<Gpu> gpu) {
  if (recipe.device.kind == DeviceKind::cpu) return make_backend(std::move(recipe), nullptr);
  const std::vector<int> gpus = recipe.device.candidates();
  const int count = static_cast<int>(gpus.size()), own = allotment.gpu_turn % count;
  if (!gpu) gpu = open_gpu(recipe.device.kind, gpus[own]);
  return make_backend(std::move(recipe), std::move(gpu), (allotment.gpu_takers - own + count - 1) / count);
}

std::atomic<int> received_signal = 0;

// A rank that left at once would have the launcher kill rank 0 before that had saved the run.
void outlast_signals() {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int which) { received_signal = which; });
}

class Worker {
 public:
  explicit Worker(Communicator& communicator) : communicator_(communicator) {}

  std::optional<int> serve() {
    communicator_.expect(0);
    while (true) {
      communicator_.wait();
      const Packet order = std::move(communicator_.collect().front());
      if (order.tag == Tag::alone) return {};
      if (order.tag == Tag::dismissal) return ByteReader(*order.body).read<int>();
      communicator_.expect(0);
      if (order.tag == Tag::allotment) {
        take_share(*order.body);
      } else if (order.tag != Tag::stop) {
        communicator_.send(carry_out(order));
      }
    }
  }

 private:
  void take_share(const Message& message) {
    Cores cores;
    ByteReader{message}(cores, allotment_);
    run_on(cores);
    outlast_signals();
  }

  // Runs the order on another thread. A packet from rank 0 before the reply can only be a request to stop.
  Packet carry_out(const Packet& order) {
    std::stop_source stop;
    std::future<Packet> reply = std::async(std::launch::async, [&] {
      const StopScope scope(stop.get_token());
      return attempt(order);
    });
    while (reply.wait_for(20ms) != std::future_status::ready) {
      if (received_signal != 0 || communicator_.wait([] { return true; })) stop.request_stop();
    }
    if (received_signal == 0) return reply.get();
    return Packet::of(0, Tag::signal, to_bytes(received_signal.load()));
  }

  Packet attempt(const Packet& order) {
    std::string cause;
    try {
      if (order.tag == Tag::work) return Packet::of(0, Tag::done, shard_->answer(*order.body));
      shard_.emplace(BackendRecipe::unpack(*order.body), allotment_);
      return {};
    } catch (const std::bad_alloc&) {
      cause = "out of memory";
    } catch (const std::exception& error) {
      cause = error.what();
    }
    return Packet::of(0, Tag::failure, to_bytes(cause));
  }

  Communicator& communicator_;
  RankResources allotment_;
  std::optional<RankShard> shard_;
};

}  // namespace

RankShard::RankShard(BackendRecipe recipe, const RankResources& allotment, std::shared_ptr<Gpu> gpu)
    : arena_(recipe.threads_of(allotment.threads)),
      shard_(open_backend(std::move(recipe), allotment, std::move(gpu))) {}

Message RankShard::answer(const Message& request) {
  return arena_.execute([&] { return shard_.answer(request); });
}

std::optional<int> serve_rank_zero(Communicator& communicator) { return Worker(communicator).serve(); }

}  // namespace warpfrog
