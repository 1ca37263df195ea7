#include "host/backends/groups/groups.hpp"

#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>

#include "host/backends/cost.hpp"
#include "host/backends/forced_regime.hpp"
#include "host/backends/groups/shared_gpu.hpp"
#include "host/backends/ranks/roster.hpp"
#include "host/backends/shards/thread_pool.hpp"
#include "host/support/error.hpp"
#include "host/support/stop.hpp"

namespace warpfrog {
namespace {

thread_local const GroupDevice* own_device = nullptr;

// A thread that runs groups, on the CPU or on a GPU.
struct Worker {
  GroupDevice device;
  JointLaunches* launches = nullptr;
};

class WorkerScope {
 public:
  explicit WorkerScope(const Worker& worker) : outer_(std::exchange(own_device, &worker.device)) {
    if (worker.launches != nullptr) member_.emplace(*worker.launches);
  }
  WorkerScope(const WorkerScope&) = delete;
  WorkerScope& operator=(const WorkerScope&) = delete;
  ~WorkerScope() { own_device = outer_; }

 private:
  const GroupDevice* outer_;
  std::optional<JointLaunches::Member> member_;
};

// A GPU takes a group for each warp that it can hold. A group's share of it does not depend on the number of
// GPUs, so neither do the draws.
std::vector<Worker> find_workers(std::size_t groups, const DeviceChoice& choice, std::size_t cores) {
  if (choice.kind == DeviceKind::automatic || choice.kind == DeviceKind::cpu)
    return {std::min(groups, cores), Worker{{{DeviceKind::cpu}}}};
  std::vector<int> ordinals = choice.alike();
  ordinals.resize(std::min(ordinals.size(), groups));
  std::vector<Worker> cards;
  std::size_t shares = 0;
  for (const int ordinal : ordinals) {
    std::shared_ptr<Gpu> whole = open_gpu(choice.kind, ordinal);
    if (shares == 0)
      shares = std::min(groups, std::size_t{1} * whole->card().multiprocessors * warps_at_full_registers);
    const auto gpu = std::make_shared<SharedGpu>(std::move(whole), shares);
    cards.push_back({{{choice.kind, {ordinal}}, gpu}, &gpu->launches()});
  }
  std::vector<Worker> workers(std::min(groups, shares * cards.size()));
  for (std::size_t k = 0; k < workers.size(); ++k) workers[k] = cards[k % cards.size()];
  return workers;
}

}  // namespace

const GroupDevice* GroupDevice::current() { return own_device; }

std::vector<std::optional<std::string>> run_groups(std::size_t count, std::string_view device,
                                                   const std::function<void(std::size_t)>& work) {
  if (joined_ranks() != nullptr)
    throw UserError("groups of chains cannot be spread over MPI ranks: run this as one process");
  std::vector<std::optional<std::string>> messages(count);
  if (count == 0) return messages;
  const std::size_t cores = tbb::this_task_arena::max_concurrency();
  const std::vector<Worker> workers = find_workers(count, DeviceChoice::parse(device), cores);
  const ForcedRegime regime = ForcedRegime::current();

  std::stop_source stop;
  const std::stop_callback pass_on(StopScope::token(), [&] { stop.request_stop(); });
  std::atomic<std::size_t> next = 0;
  const auto serve = [&](const Worker& worker) {
    const StopScope stop_scope(stop.get_token());
    const RegimeScope regime_scope(regime);
    const WorkerScope worker_scope(worker);
    for (std::size_t group = next++; group < count; group = next++) {
      throw_if_stopped();
      try {
        work(group);
      } catch (const UserError& error) {
        messages[group] = error.what();
      }
    }
  };
  std::exception_ptr failure;
  at_once(workers.size(), [&](std::size_t k) {
    try {
      tbb::task_arena(static_cast<int>(std::max<std::size_t>(cores / workers.size(), 1))).execute([&] {
        serve(workers[k]);
      });
    } catch (...) {
      // Only the first request succeeds, so the cause is kept and not the stops that follow it.
      if (stop.request_stop()) failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
  throw_if_stopped();
  return messages;
}

}  // namespace warpfrog
