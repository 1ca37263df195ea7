// The kernel that holds a sampler and a density, and how it is launched.
#pragma once

#include <functional>

#include "host/backends/cost.hpp"
#include "host/backends/cuda/device_kernel.hpp"
#include "kernels/cuda/arguments.hpp"

namespace warpfrog {

class ChainKernel {
 public:
  ChainKernel(Gpu& gpu, Kernel log_density, const SamplerKind& sampler, const GpuPlan& plan);

  const Kernel& model() const { return model_; }

  // Allocates the workspaces for launches up to this size.
  void reserve(int chains, int max_depth);

  // The arrays of both are on the device. `gradients` is [point][input].
  void advance(const Launch& launch);
  void evaluate(const double* points, size_t count, double* log_densities, double* gradients);

 private:
  int chains_per_block() const;
  size_t blocks_for(size_t chains) const { return (chains + chains_per_block() - 1) / chains_per_block(); }
  size_t model_slots() const { return static_cast<size_t>(model_.value_slots) + model_.adjoint_slots; }
  bool model_is_shared() const { return fits_shared(model_slots()); }
  bool fits_shared(size_t slots_per_chain) const;
  size_t shared_bytes(size_t slots_per_chain) const;

  size_t place_workspaces(gpu::ChainArguments& arguments);
  void run(gpu::ChainArguments arguments);
  void run_turn(gpu::ChainArguments arguments);
  void run_batched(gpu::ChainArguments arguments, const Grid& grid, const std::function<bool()>& goes_on);
  MatrixProduct for_all_chains(const BatchedProduct& product, const gpu::ChainArguments& arguments) const;

  Kernel model_;
  SamplerKind sampler_;
  GpuPlan plan_;
  DeviceKernel kernel_;
  DeviceArray<std::byte> workspaces_;
};

}  // namespace warpfrog
