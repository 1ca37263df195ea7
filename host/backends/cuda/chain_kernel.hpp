// The kernel that holds a sampler and a density, and how it is launched.
#pragma once

#include <functional>

#include "host/backends/cost.hpp"
#include "host/backends/cuda/device_kernel.hpp"
#include "host/backends/cuda/shared_memory.hpp"
#include "kernels/cuda/arguments.hpp"

namespace warpfrog {

class ChainKernel {
 public:
  ChainKernel(Gpu& gpu, Kernel log_density, const SamplerKind& sampler, const GpuPlan& plan);

  const Kernel& model() const { return model_; }

  // Allocates the workspaces for launches up to this size.
  void reserve(int chains, int max_depth);

  // Both functions take arrays that are on the device. `gradients` is [point][input].
  void advance(const Launch& launch);
  void evaluate(const double* points, size_t count, double* log_densities, double* gradients);

 private:
  size_t blocks_for(size_t chains) const;
  size_t model_slots() const { return static_cast<size_t>(model_.value_slots) + model_.adjoint_slots; }
  SharedMemory shared_memory(int vectors, int dimension) const;
  bool model_is_shared() const { return shared_memory(0, 0).holds_model; }
  std::unique_ptr<DeviceModule> compile(Gpu& gpu) const;

  size_t place_workspaces(gpu::ChainArguments& arguments);
  void run(gpu::ChainArguments arguments, int vectors);
  void run_turn(gpu::ChainArguments arguments, size_t shared_bytes);
  void run_batched(gpu::ChainArguments arguments, const Grid& grid, const std::function<bool()>& goes_on);
  MatrixProduct for_all_chains(const BatchedProduct& product, const gpu::ChainArguments& arguments) const;

  Kernel model_;
  SamplerKind sampler_;
  GpuPlan plan_;
  DeviceKernel kernel_;
  DeviceArray<std::byte> workspaces_;
};

}  // namespace warpfrog
