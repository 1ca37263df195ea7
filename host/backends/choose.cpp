#include "host/backends/choose.hpp"

#include <fmt/core.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "host/backends/cpu/cpu_backend.hpp"
#include "host/backends/cuda/device_backend.hpp"
#include "host/backends/cuda/driver.hpp"
#include "host/backends/forced_regime.hpp"
#include "host/backends/groups/groups.hpp"
#include "host/backends/kernel_check.hpp"
#include "host/backends/many_cards.hpp"
#include "host/backends/spread.hpp"
#include "host/support/option_text.hpp"
#include "host/toolchain/toolchain.hpp"
#include "models/codegen/sweep.hpp"

namespace warpfrog {
namespace {

// The default follows this machine's cores, so that neither threads nor ranks change the draws.
int default_cpu_chains(const Roster* ranks) {
  const int cores = ranks ? ranks->resources[0].machine_cores : tbb::info::default_concurrency();
  return std::clamp(native_lanes() * cores, 8, 64);
}

// Returns the limit that the `threads` option set, or 0 if there is none.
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

GpuPlan plan_on(const Gpu& gpu, const ModelCost& model, RunLength length, std::optional<int> chains) {
  const auto [team_size, is_batched] = ForcedRegime::current();
  const GpuPlan plan = plan_for(model, gpu.card(), length, chains, team_size, is_batched);
  if (!plan.is_batched || is_batched || gpu.can_multiply()) return plan;
  return plan_for(model, gpu.card(), length, chains, team_size, false);
}

struct Gpus {
  DeviceChoice choice;
  std::vector<int> ordinals;
  std::shared_ptr<Gpu> first;
};

Gpus find_gpus(const DeviceChoice& choice) {
  if (const GroupDevice* group = GroupDevice::current()) return {choice, choice.gpus, group->gpu};
  const std::vector<int> ordinals = choice.alike();
  return {choice, ordinals, open_gpu(choice.kind, ordinals[0])};
}

CheckedDensity to_check(const Graph& graph) { return {graph}; }
CheckedDensity to_check(const IntegerPlan& plan) { return {plan.log_density, plan.groups, plan.constants}; }

// Returns all that decides a GPU kernel's code. The counts of slots decide which are in shared memory.
std::string identity_of(const BackendRecipe& recipe) {
  const Kernel& kernel = recipe.kernel;
  return fmt::format("{} {} {} {} {} {} {}", recipe.sampler.type, recipe.plan.team_size,
                     recipe.plan.resident_blocks, recipe.plan.shared_bytes, kernel.value_slots,
                     kernel.adjoint_slots, kernel.source);
}

Recompile recompiler(const SamplerKind& sampler, int chains, RunLength length, const Gpus& gpus, int cards);

// Places one density, which is a Graph or an IntegerPlan.
template <class Traced>
class Placer {
 public:
  Placer(const Traced& log_density, const SamplerKind& sampler, std::optional<int> chains, RunLength length,
         Precision precision)
      : log_density_(log_density),
        chains_(chains),
        length_(length),
        precision_(precision),
        ranks_(is_run() ? joined_ranks() : nullptr),
        recipe_{.kernel = emit_log_density(log_density, Sharing::solo, sampler.uses_gradient),
                .sampler = sampler,
                .device = {DeviceKind::cpu},
                .hardware = describe_hardware(nullptr),
                .most_threads = thread_limit()} {}

  Placement place(const DeviceChoice& wanted) && {
    const DeviceChoice& choice = GroupDevice::current() ? GroupDevice::current()->choice : wanted;
    if (choice.kind == DeviceKind::automatic) return automatically();
    if (choice.kind == DeviceKind::cpu) return on_cpu();
    const Gpus gpus = find_gpus(choice);
    const GpuRun run = plan_run(gpus);
    return on_gpus(gpus, run, count_cards(gpus, run));
  }

  std::unique_ptr<Backend> place_on(const Gpus& gpus, int cards) && {
    return on_gpus(gpus, plan_run(gpus), cards).backend;
  }

 private:
  bool is_run() const { return length_.transitions > 0; }
  int cpu_chains() const { return chains_.value_or(default_cpu_chains(ranks_)); }

  Kernel emit(Sharing sharing) const {
    return emit_log_density(log_density_, sharing, recipe_.sampler.uses_gradient, precision_);
  }

  Placement automatically() {
    const double cpu_time = time_on_cpu(recipe_, cpu_chains(), length_, ranks_);
    const auto faster_than_gpu = [&](const std::string& comparison) {
      return on_cpu(
          fmt::format("it should {}. {} overrides this", comparison, option_with("device", "cuda")));
    };
    if (cpu_time <= gpu_start_seconds)
      return is_run() && has_cuda_driver() ? faster_than_gpu("finish before a GPU could start") : on_cpu();
    std::optional<Gpus> gpus;
    try {
      gpus = find_gpus({DeviceKind::cuda});
    } catch (const NoGpu& error) {
      return error.is_absent ? on_cpu() : on_cpu(fmt::format("there is {}", error.what()));
    }
    const GpuRun run = plan_run(*gpus);
    const int cards = count_cards(*gpus, run);
    if (const double gpu_time = gpu_start_seconds + run.seconds_on(cards); cpu_time <= gpu_time) {
      return faster_than_gpu(
          fmt::format("take about {:.0f} s, and the {} about {:.0f} s", cpu_time, run.card.name, gpu_time));
    }
    return on_gpus_or_fewer(*gpus, run, cards);
  }

  Placement on_gpus_or_fewer(const Gpus& gpus, const GpuRun& run, int cards) {
    try {
      return on_gpus(gpus, run, cards);
    } catch (const WrongKernel& error) {
      return on_cpu(error.what());
    } catch (const UserError&) {
      throw;
    } catch (const std::runtime_error& error) {
      // Other ranks may still be at work on what failed.
      if (ranks_) throw;
      if (cards == 1) return on_cpu(error.what());
      Placement placement = on_gpus_or_fewer(gpus, run, 1);
      if (placement.device != "cpu")
        placement.advice = fmt::format("using cuda:0 alone, since {}", error.what());
      return placement;
    }
  }

  // `reason` says why a GPU was passed over, if one was.
  Placement on_cpu(const std::string& reason = {}) {
    if (const std::string missing = why_no_host_compiler(); !missing.empty() && !reason.empty())
      throw std::runtime_error(fmt::format("{}.\nThe CPU cannot take the GPU's place: {}", reason, missing));
    const SamplerKind sampler = recipe_.sampler;
    Placement placement = ranks_ ? spread_over_ranks(std::move(recipe_), cpu_chains(), nullptr, *ranks_)
                                 : Placement{make_backend(std::move(recipe_), nullptr), "cpu", cpu_chains()};
    if (!ranks_) {
      placement.recompile = [sampler](const Graph& other) {
        return make_cpu_backend(emit_log_density(other, Sharing::solo, sampler.uses_gradient), sampler);
      };
    }
    if (reason.empty()) return placement;
    placement.advice = fmt::format("using the CPU, since {}{}{}", reason,
                                   placement.advice.empty() ? "" : ". Also, ", placement.advice);
    return placement;
  }

  // If there is no run to plan for, this picks the kernel that an ordinary run would get.
  GpuRun plan_run(const Gpus& gpus) const {
    GpuRun run{
        precision_ == Precision::full ? ModelCost::of(recipe_.kernel) : ModelCost::of(emit(Sharing::solo)),
        gpus.first->card(), is_run() ? length_ : RunLength()};
    run.plan = plan_on(*gpus.first, run.model, run.length, chains_);
    return run;
  }

  int available_cards(const Gpus& gpus) const {
    return static_cast<int>(ranks_ ? ranks_->resources.size() : is_run() ? gpus.ordinals.size() : 1);
  }

  int count_cards(const Gpus& gpus, const GpuRun& run) const {
    const int all = available_cards(gpus);
    return ranks_ || !gpus.choice.gpus.empty() ? all : run.cards_that_pay(all);
  }

  Placement on_gpus(const Gpus& gpus, const GpuRun& run, int cards) const {
    const Sharing sharing = sharing_for(run.plan);
    const bool is_single = run.model.single_work > 0;
    BackendRecipe recipe{.kernel = sharing != Sharing::solo || is_single ? emit(sharing) : recipe_.kernel,
                         .sampler = recipe_.sampler,
                         .device = gpus.choice,
                         .hardware = describe_hardware(gpus.first.get()),
                         .plan = run.plan,
                         .most_threads = recipe_.most_threads};
    const std::string identity = identity_of(recipe);
    Placement placement = ranks_ ? spread_over_ranks(std::move(recipe), run.plan.chains, gpus.first, *ranks_)
                                 : spread_over_gpus(std::move(recipe), run.plan.chains, gpus.first,
                                                    std::span(gpus.ordinals).first(cards));
    CheckedDensity expected = to_check(log_density_);
    expected.has_gradient = recipe_.sampler.uses_gradient;
    expected.is_single = placement.is_single = is_single;
    check_density(*gpus.first, identity, expected, *placement.backend);
    if (!ranks_) placement.recompile = recompiler(recipe_.sampler, placement.chains, length_, gpus, cards);
    if (placement.advice.empty()) placement.advice = run.advice(available_cards(gpus), !chains_);
    return placement;
  }

  const Traced& log_density_;
  std::optional<int> chains_;
  RunLength length_;
  Precision precision_;
  const Roster* ranks_;
  BackendRecipe recipe_;  // for the CPU
};

Recompile recompiler(const SamplerKind& sampler, int chains, RunLength length, const Gpus& gpus, int cards) {
  return [=](const Graph& log_density) {
    return Placer(log_density, sampler, chains, length, Precision::full).place_on(gpus, cards);
  };
}

}  // namespace

Placement choose_backend(const Graph& log_density, const SamplerKind& sampler, std::string_view device,
                         std::optional<int> chains, RunLength length, Precision precision) {
  return Placer(log_density, sampler, chains, length, precision).place(DeviceChoice::parse(device));
}

Placement choose_backend(const IntegerPlan& model, const SamplerKind& sampler, std::string_view device,
                         std::optional<int> chains, RunLength length, Precision precision) {
  return Placer(model, sampler, chains, length, precision).place(DeviceChoice::parse(device));
}

}  // namespace warpfrog
