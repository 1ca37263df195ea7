#include "host/backends/choose.hpp"

#include <fmt/core.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "host/backends/cpu/cpu_backend.hpp"
#include "host/backends/cuda/device_backend.hpp"
#include "host/backends/cuda/driver.hpp"
#include "host/backends/emulated/device.hpp"
#include "host/toolchain/toolchain.hpp"
#include "models/codegen/sweep.hpp"

namespace warpfrog {
namespace {

// It counts cores and not threads, so that --threads does not change the draws.
int default_cpu_chains() { return std::clamp(native_lanes() * tbb::info::default_concurrency(), 8, 64); }

std::optional<int> forced_team_size() {
  const char* text = std::getenv("WARPFROG_TEAM_SIZE");
  if (!text || !*text) return {};
  for (const int size : team_sizes) {
    if (std::to_string(size) == text) return size;
  }
  throw UserError(fmt::format("WARPFROG_TEAM_SIZE is '{}', but must be 1, 32, 64, 128 or 256", text));
}

std::shared_ptr<Device> gpu_if_usable() {
  try {
    return open_cuda_device();
  } catch (const NoGpu&) {
    return nullptr;
  }
}

template <class Density>
Placement choose(const Density& log_density, const SamplerKind& sampler, std::string_view device,
                 std::optional<int> chains, RunLength length, Precision precision) {
  std::shared_ptr<Device> gpu;
  if (device == "cuda") {
    gpu = open_cuda_device();
  } else if (device == "emulated") {
    gpu = open_emulated_device();
  } else if (device != "cpu" && device != "auto") {
    throw UserError(fmt::format("unknown device '{}': use auto, cpu, cuda or emulated", device));
  }

  Kernel kernel = emit_log_density(log_density, Sharing::solo, sampler.uses_gradient);
  const ModelCost model = ModelCost::of(kernel);
  const int cpu_chains = chains.value_or(default_cpu_chains());
  const Cpu cpu{native_lanes(), tbb::this_task_arena::max_concurrency()};
  const double cpu_time = why_no_host_compiler().empty() ? cpu_seconds(model, cpu, cpu_chains, length)
                                                         : std::numeric_limits<double>::infinity();
  if (device == "auto" && cpu_time > gpu_start_seconds) gpu = gpu_if_usable();

  if (gpu) {
    // Without a run to plan for, take the kernel that an ordinary run would.
    if (length.transitions == 0) length = {};
    const ModelCost on_gpu =
        precision == Precision::full
            ? model
            : ModelCost::of(emit_log_density(log_density, Sharing::solo, sampler.uses_gradient, precision));
    const GpuPlan plan = plan_for(on_gpu, gpu->card(), length, chains, forced_team_size());
    if (device != "auto" || gpu_start_seconds + plan.seconds < cpu_time) {
      const Sharing sharing = sharing_for(plan.team_size);
      if (sharing == Sharing::team || on_gpu.single_work > 0)
        kernel = emit_log_density(log_density, sharing, sampler.uses_gradient, precision);
      return {make_device_backend(gpu, std::move(kernel), sampler, plan),
              gpu->is_cuda() ? "cuda" : "emulated", plan.chains, on_gpu.single_work > 0};
    }
  }
  return {make_cpu_backend(std::move(kernel), sampler), "cpu", cpu_chains};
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
