// What a window of warm-up costs besides its gradients: mpirun -n 2 --bind-to none build/ranks_bench
//
// Rank 0 runs a real warm-up alone. It also sends each launch and evaluation to ranks that compute nothing,
// and reads their replies, which is all the communication that a shared run has.
#include <fmt/core.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <utility>

#include "host/backends/choose.hpp"
#include "host/backends/ranks/communicator.hpp"
#include "host/backends/ranks/plugin.hpp"
#include "host/backends/shards/sharded_backend.hpp"
#include "host/inference/adaptation/warmup.hpp"
#include "host/inference/starts/starts.hpp"

namespace warpfrog {
namespace {

struct Totals {
  double windows = 0;
  double bytes = 0;
  double communication = 0;
  double computation = 0;
};

template <class Work>
double seconds_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

class IdleBackend : public Backend {
 public:
  explicit IdleBackend(std::size_t dimension) : dimension_(dimension) {}

  Densities evaluate(const double*, std::size_t count) override {
    return {std::vector<double>(count), std::vector<double>(count * dimension_)};
  }
  void advance(const Launch&) override {}
  double work() const override { return 0; }

 private:
  std::size_t dimension_;
};

// Rank 0 has no share, so that every byte crosses between processes.
class IdlePool final : public ShardPool {
 public:
  IdlePool(Communicator& communicator, std::size_t dimension, Totals& totals)
      : communicator_(communicator), own_(dimension), totals_(totals) {}

  Backend& first() override { return own_; }

  std::vector<Message> ask(std::vector<Message> requests) override {
    for (int i = 0; i < std::ssize(requests); ++i) {
      if (requests[i].empty()) continue;
      totals_.bytes += static_cast<double>(requests[i].size());
      communicator_.send(Packet::of(i + 1, Tag::work, std::exchange(requests[i], {})));
      communicator_.expect(i + 1);
    }
    communicator_.wait();
    for (const Packet& reply : communicator_.collect()) {
      totals_.bytes += static_cast<double>(reply.body->size());
      requests[reply.peer - 1] = std::move(*reply.body);
    }
    return requests;
  }

 private:
  Communicator& communicator_;
  IdleBackend own_;
  Totals& totals_;
};

class TimedBackend final : public IdleBackend {
 public:
  TimedBackend(Backend& real, Backend& remote, Totals& totals)
      : IdleBackend(0), real_(real), remote_(remote), totals_(totals) {}

  Densities evaluate(const double* points, std::size_t count) override {
    Densities densities;
    totals_.communication += seconds_of([&] { remote_.evaluate(points, count); });
    totals_.computation += seconds_of([&] { densities = real_.evaluate(points, count); });
    return densities;
  }

  void advance(const Launch& launch) override {
    totals_.communication += seconds_of([&] { remote_.advance(launch); });
    totals_.computation += seconds_of([&] { real_.advance(launch); });
  }

  double work() const override { return real_.work(); }

 private:
  Backend& real_;
  Backend& remote_;
  Totals& totals_;
};

struct Size {
  int chains;
  int dimension;
};

constexpr std::array<Size, 4> sizes = {{{64, 10}, {64, 1000}, {4096, 10}, {4096, 100}}};

void measure(Communicator& communicator, int others, Size size) {
  const Model model(
      Program::from_text(fmt::format(
          "parameters {{ vector[{0}] x; }} model {{ x ~ normal(0, linspaced_vector({0}, 1, 9)); }}",
          size.dimension)),
      {}, 1);
  const SampleOptions options{.device = "cpu", .chains = size.chains};
  const Placement real = choose_backend(model.trace_log_density(), nuts_sampler(), "cpu", size.chains);
  Totals totals;
  const auto remote = make_sharded_backend(std::make_unique<IdlePool>(communicator, size.dimension, totals),
                                           {std::vector(others, 1)}, size.dimension, 0);
  TimedBackend timed(*real.backend, *remote, totals);
  ChainSet chain_set(timed, {static_cast<std::size_t>(size.chains), count_superchains(size.chains)}, 1,
                     Metric::identity(size.dimension));
  const ProgressCallback silence;
  Warmup warmup(chain_set, model, options, silence);
  const double all = seconds_of([&] {
    find_starts(chain_set, model, options);
    for (; !warmup.is_done(); ++totals.windows) warmup.step();
  });
  const double each = 1000 / totals.windows;
  fmt::print("| {} | {} | {} | {:.2f} | {:.2f} | {:.2f} | {:.1f} |\n", size.chains, size.dimension,
             totals.windows, totals.bytes / 1e9 * each, totals.communication * each,
             (all - totals.communication - totals.computation) * each, totals.computation * each);
}

void answer_until_stopped(Communicator& communicator, Size size) {
  Shard shard(std::make_unique<IdleBackend>(size.dimension));
  while (true) {
    communicator.expect(0);
    communicator.wait();
    const Packet order = communicator.collect().front();
    if (order.tag == Tag::stop) return;
    communicator.send(Packet::of(0, Tag::done, shard.answer(*order.body)));
  }
}

}  // namespace
}  // namespace warpfrog

int main() {
  using namespace warpfrog;
  const MpiApi& mpi = load_mpi();
  int rank = 0, ranks = 0;
  mpi.start(&rank, &ranks);
  if (ranks < 2) {
    std::fputs("usage: mpirun -n 2 --bind-to none ranks_bench\n", stderr);
    return 2;
  }
  Communicator communicator(mpi);
  if (rank == 0) {
    std::puts(
        "| chains | parameters | windows | MB | communication, ms | rank 0 alone, ms | gradients, ms |");
    std::puts("| ---: | ---: | ---: | ---: | ---: | ---: | ---: |");
  }
  for (const Size size : sizes) {
    if (rank > 0) {
      answer_until_stopped(communicator, size);
      continue;
    }
    measure(communicator, ranks - 1, size);
    for (int other = 1; other < ranks; ++other) communicator.send({other, Tag::stop});
    communicator.wait();
  }
  mpi.finish();
}
