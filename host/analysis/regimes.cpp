#include "host/analysis/regimes.hpp"

#include <fmt/core.h>

#include "host/backends/cpu/cpu_backend.hpp"
#include "host/backends/cpu/peaks.hpp"
#include "host/backends/cuda/device_backend.hpp"
#include "host/backends/cuda/driver.hpp"
#include "host/backends/emulated/device.hpp"
#include "host/support/error.hpp"
#include "host/toolchain/toolchain.hpp"

namespace warpfrog {
namespace {

// One call serves every lane, and passes once over the tables and the lanes' slots.
SpeedLimits cpu_limits(const Graph& graph) {
  const Kernel kernel = emit_log_density(graph, Sharing::solo);
  const double lanes = native_lanes();
  const auto tables =
      static_cast<double>(std::span(kernel.numbers).size_bytes() + std::span(kernel.indexes).size_bytes());
  const double bytes = tables + lanes * sizeof(double) * ModelCost::of(kernel).slots;
  return {peak_multiply_adds() / kernel.work,
          peak_read_bytes(static_cast<std::size_t>(bytes)) / bytes * lanes};
}

// Tables and slots may stay on the chip, but a step reads a position and writes a gradient.
SpeedLimits gpu_limits(const Card& card, const Graph& graph) {
  const Kernel kernel = emit_log_density(graph, Sharing::solo);
  return {card.multiprocessors * card.double_lanes * card.clock_hz / kernel.work,
          card.memory_bytes_per_second / (2.0 * sizeof(double) * kernel.inputs)};
}

Regime cpu_regime() {
  const auto make_backend = [](const Graph& graph, int) {
    return make_cpu_backend(emit_log_density(graph, Sharing::solo), nuts_sampler());
  };
  return {"cpu", "lanes", make_backend, cpu_limits};
}

Regime gpu_regime(const std::shared_ptr<Gpu>& gpu, int team_size, bool is_batched) {
  const auto make_backend = [=](const Graph& graph, int chains) {
    const ModelCost cost = ModelCost::of(emit_log_density(graph, Sharing::solo));
    const GpuPlan plan = plan_for(cost, gpu->card(), {}, chains, team_size, is_batched);
    return make_device_backend(gpu, emit_log_density(graph, sharing_for(plan)), nuts_sampler(), plan);
  };
  return {gpu->is_cuda() ? "cuda" : "emulated", is_batched ? "batched" : fmt::format("team:{}", team_size),
          make_backend, [gpu](const Graph& graph) { return gpu_limits(gpu->card(), graph); }};
}

void add_gpu_regimes(const std::shared_ptr<Gpu>& gpu, std::vector<Regime>& regimes) {
  for (const int team_size : team_sizes) regimes.push_back(gpu_regime(gpu, team_size, false));
  regimes.push_back(gpu_regime(gpu, team_sizes.back(), true));
  regimes.back().suits = [gpu](const Graph& graph) {
    return emit_log_density(graph, Sharing::solo).dense.products > 0 && gpu->can_multiply();
  };
}

}  // namespace

std::vector<Regime> find_regimes(const std::string& device,
                                 const std::function<void(const std::string&)>& left_out) {
  std::vector<Regime> regimes;
  if (device == "cpu") {
    regimes.push_back(cpu_regime());
  } else if (device == "cuda" || device == "emulated") {
    add_gpu_regimes(device == "cuda" ? open_cuda_device() : open_emulated_device(), regimes);
  } else if (device == "auto") {
    const std::string reason = why_no_host_compiler();
    reason.empty() ? regimes.push_back(cpu_regime()) : left_out("leaving out the CPU: " + reason);
    try {
      add_gpu_regimes(open_cuda_device(), regimes);
    } catch (const NoGpu& error) {
      if (regimes.empty()) throw;
      left_out(error.what());
    }
  } else {
    throw UserError(fmt::format("unknown device '{}': use auto, cpu, cuda or emulated", device));
  }
  return regimes;
}

}  // namespace warpfrog
