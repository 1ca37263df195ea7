#include "host/backends/choose.hpp"

#include <fmt/core.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <stdexcept>

#include "host/backends/cuda/device_backend.hpp"
#include "host/backends/cuda/driver.hpp"
#include "host/backends/many_cards.hpp"
#include "host/backends/spread.hpp"
#include "host/toolchain/toolchain.hpp"
#include "models/codegen/sweep.hpp"

namespace warpfrog {
namespace {

// It counts this machine's cores, so that neither threads nor ranks change the draws.
int default_cpu_chains(const Roster* ranks) {
  const int cores = ranks ? ranks->resources[0].machine_cores : tbb::info::default_concurrency();
  return std::clamp(native_lanes() * cores, 8, 64);
}

// What --threads asked for, or 0.
int thread_limit() {
  const int threads = tbb::this_task_arena::max_concurrency();
  return threads < tbb::info::default_concurrency() ? threads : 0;
}

double time_on_cpu(const BackendRecipe& recipe, int chains, RunLength length, const Roster* ranks) {
  if (!why_no_host_compiler().empty()) return std::numeric_limits<double>::infinity();
  Cpu cpu{native_lanes(), ranks ? 0 : tbb::this_task_arena::max_concurrency()};
  if (ranks) {
    for (const RankResources& allotment : ranks->resources)
      cpu.threads += recipe.threads_of(allotment.threads);
  }
  return cpu_seconds(ModelCost::of(recipe.kernel), cpu, chains, length);
}

std::optional<int> forced_team_size() {
  const char* text = std::getenv("WARPFROG_TEAM_SIZE");
  if (!text || !*text) return {};
  for (const int size : team_sizes) {
    if (std::to_string(size) == text) return size;
  }
  throw UserError(fmt::format("WARPFROG_TEAM_SIZE is '{}', but must be 1, 32, 64, 128 or 256", text));
}

std::optional<bool> forced_batching() {
  const char* text = std::getenv("WARPFROG_BATCHED");
  if (!text || !*text) return {};
  if (text == std::string_view("0") || text == std::string_view("1")) return *text == '1';
  throw UserError(fmt::format("WARPFROG_BATCHED is '{}', but must be 0 or 1", text));
}

GpuPlan plan_on(const Gpu& gpu, const ModelCost& model, RunLength length, std::optional<int> chains) {
  const std::optional<bool> is_batched = forced_batching();
  const GpuPlan plan = plan_for(model, gpu.card(), length, chains, forced_team_size(), is_batched);
  if (!plan.is_batched || is_batched || gpu.can_multiply()) return plan;
  return plan_for(model, gpu.card(), length, chains, forced_team_size(), false);
}

struct Gpus {
  DeviceChoice choice;
  std::vector<int> ordinals;
  std::shared_ptr<Gpu> first;
};

// Those that were named, or else all that are like the first.
Gpus find_gpus(const DeviceChoice& choice) {
  std::vector<int> ordinals = choice.candidates();
  if (choice.gpus.empty()) {
    const std::string name = gpu_name(choice.kind, 0);
    std::erase_if(ordinals, [&](int ordinal) { return gpu_name(choice.kind, ordinal) != name; });
  }
  return {choice, ordinals, open_gpu(choice.kind, ordinals[0])};
}

std::optional<Gpus> gpus_if_usable() {
  try {
    return find_gpus({DeviceKind::cuda});
  } catch (const NoGpu&) {
    return {};
  }
}

// `auto` chose GPUs, which then could not take the model.
struct GpusFailed : std::runtime_error {
  GpusFailed(const std::runtime_error& cause, bool are_several)
      : std::runtime_error(cause), are_several(are_several) {}
  bool are_several;
};

template <class Density>
Placement try_to_place(const Density& log_density, const SamplerKind& sampler, const DeviceChoice& choice,
                       std::optional<int> chains, RunLength length, Precision precision) {
  const bool is_automatic = choice.kind == DeviceKind::automatic;
  const bool is_run = length.transitions > 0;
  const Roster* ranks = is_run ? joined_ranks() : nullptr;
  std::optional<Gpus> gpus;
  if (!is_automatic && choice.kind != DeviceKind::cpu) gpus = find_gpus(choice);

  const auto emit = [&](Sharing sharing, Precision of_loops) {
    return emit_log_density(log_density, sharing, sampler.uses_gradient, of_loops);
  };
  BackendRecipe recipe{.kernel = emit(Sharing::solo, Precision::full),
                       .sampler = sampler,
                       .device = {DeviceKind::cpu},
                       .hardware = describe_hardware(nullptr),
                       .most_threads = thread_limit()};
  const int cpu_chains = chains.value_or(default_cpu_chains(ranks));
  const double cpu_time = time_on_cpu(recipe, cpu_chains, length, ranks);
  if (is_automatic && cpu_time > gpu_start_seconds) gpus = gpus_if_usable();

  if (gpus) {
    // Without a run to plan for, take the kernel that an ordinary run would.
    GpuRun run{precision == Precision::full ? ModelCost::of(recipe.kernel)
                                            : ModelCost::of(emit(Sharing::solo, precision)),
               gpus->first->card(), is_run ? length : RunLength()};
    run.plan = plan_on(*gpus->first, run.model, run.length, chains);
    const int all = static_cast<int>(ranks ? ranks->resources.size() : is_run ? gpus->ordinals.size() : 1);
    const int cards = ranks || !choice.gpus.empty() ? all : run.cards_that_pay(all);
    if (!is_automatic || gpu_start_seconds + run.seconds_on(cards) < cpu_time) {
      const Sharing sharing = sharing_for(run.plan);
      const bool is_single = run.model.single_work > 0;
      if (sharing != Sharing::solo || is_single) recipe.kernel = emit(sharing, precision);
      recipe.device = gpus->choice;
      recipe.hardware = describe_hardware(gpus->first.get());
      recipe.plan = run.plan;
      Placement placement;
      try {
        placement = ranks ? spread_over_ranks(std::move(recipe), run.plan.chains, gpus->first, *ranks)
                          : spread_over_gpus(std::move(recipe), run.plan.chains, gpus->first,
                                             std::span(gpus->ordinals).first(cards));
      } catch (const std::runtime_error& error) {
        if (!is_automatic || ranks || std::isinf(cpu_time)) throw;
        throw GpusFailed(error, cards > 1);
      }
      placement.is_single = is_single;
      if (placement.advice.empty()) placement.advice = run.advice(all, !chains);
      return placement;
    }
  }
  if (ranks) return spread_over_ranks(std::move(recipe), cpu_chains, nullptr, *ranks);
  return {make_backend(std::move(recipe), nullptr), "cpu", cpu_chains};
}

template <class Density>
Placement choose(const Density& log_density, const SamplerKind& sampler, std::string_view device,
                 std::optional<int> chains, RunLength length, Precision precision) {
  const auto on = [&](std::string_view name) {
    return try_to_place(log_density, sampler, DeviceChoice::parse(name), chains, length, precision);
  };
  try {
    return on(device);
  } catch (const GpusFailed& failure) {
    const auto instead = [&](std::string_view name) {
      Placement placement = on(name);
      placement.advice = fmt::format("using {} alone, since {}", name, failure.what());
      return placement;
    };
    if (!failure.are_several) return instead("cpu");
    try {
      return instead("cuda:0");
    } catch (const std::runtime_error&) {
      return instead("cpu");
    }
  }
}

}  // namespace

Placement choose_backend(const Graph& log_density, const SamplerKind& sampler, std::string_view device,
                         std::optional<int> chains, RunLength length, Precision precision) {
  return choose(log_density, sampler, device, chains, length, precision);
}

Placement choose_backend(const IntegerPlan& model, const SamplerKind& sampler, std::string_view device,
                         std::optional<int> chains, RunLength length, Precision precision) {
  return choose(model, sampler, device, chains, length, precision);
}

}  // namespace warpfrog
