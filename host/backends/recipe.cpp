#include "host/backends/recipe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "host/backends/cpu/cpu_backend.hpp"
#include "host/backends/cuda/card_shares.hpp"
#include "host/backends/cuda/device_backend.hpp"
#include "host/toolchain/toolchain.hpp"
#include "kernels/cuda/thread.hpp"

namespace warpfrog {
namespace {

// The binding stops compiling when a Kernel gains a member.
template <class Carrier, class AnyKernel>
void carry(Carrier& carrier, AnyKernel& kernel) {
  auto& [source, indexes, numbers, output_slots, inputs, value_slots, adjoint_slots, work, serial_work,
         integers, constants, sweep_work, single_work, dense, products] = kernel;
  carrier(source, indexes, numbers, output_slots, inputs, value_slots, adjoint_slots, work, serial_work,
          integers, constants, sweep_work, single_work, dense, products);
}

}  // namespace

int BackendRecipe::granule() const {
  if (device.kind == DeviceKind::cpu) return native_lanes();
  return plan.team_size == 1 ? gpu::warp_size : 1;
}

Message BackendRecipe::packed() const {
  ByteWriter message;
  carry(message, kernel);
  message(std::string(sampler.name), device.kind, device.gpus, hardware, plan, most_threads);
  return std::move(message).take();
}

BackendRecipe BackendRecipe::unpack(const Message& packed) {
  ByteReader message(packed);
  BackendRecipe recipe{};
  std::string sampler;
  carry(message, recipe.kernel);
  message(sampler, recipe.device.kind, recipe.device.gpus, recipe.hardware, recipe.plan, recipe.most_threads);
  recipe.sampler = find_sampler(sampler);
  return recipe;
}

std::string describe_hardware(const Gpu* gpu) {
  return gpu ? fmt::format("a GPU of architecture sm_{}", gpu->card().architecture)
             : fmt::format("a CPU with {} SIMD lanes", native_lanes());
}

std::unique_ptr<Backend> make_backend(BackendRecipe recipe, std::shared_ptr<Gpu> gpu, int sharers) {
  if (const std::string own = describe_hardware(gpu.get()); own != recipe.hardware) {
    throw std::runtime_error(
        fmt::format("{} cannot share a run with {}: they round differently, so a seed would not repeat its "
                    "draws. Use devices of one kind",
                    own, recipe.hardware));
  }
  if (!gpu) return make_cpu_backend(std::move(recipe.kernel), recipe.sampler);
  GpuPlan& plan = recipe.plan;
  plan.workspace_bytes = std::min(plan.workspace_bytes, bytes_of(CardShare::backend, gpu->card())) / sharers;
  return make_device_backend(std::move(gpu), std::move(recipe.kernel), recipe.sampler, plan);
}

}  // namespace warpfrog
