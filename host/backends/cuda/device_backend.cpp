#include "host/backends/cuda/device_backend.hpp"

#include <algorithm>

#include "host/backends/cuda/card_shares.hpp"
#include "host/backends/cuda/chain_kernel.hpp"

namespace warpfrog {
namespace {

class DeviceBackend : public Backend {
 public:
  DeviceBackend(std::shared_ptr<Gpu> gpu, Kernel log_density, const SamplerKind& sampler, const GpuPlan& plan)
      : gpu_(std::move(gpu)),
        workspace_bytes_(plan.workspace_bytes),
        kernel_(*gpu_, std::move(log_density), sampler, plan),
        points_(*gpu_) {}

  Densities evaluate(const double* points, size_t count) override {
    const size_t width = kernel_.model().inputs, chunk = chunk_for(count);
    Densities all{std::vector<double>(count), std::vector<double>(count * width)};
    double *inputs = nullptr, *log_densities = nullptr, *gradients = nullptr;
    share_block(points_, [&](auto place) {
      place(inputs, chunk * width);
      place(log_densities, chunk);
      place(gradients, chunk * width);
    });
    for (size_t first = 0; first < count; first += chunk) {
      const size_t rows = std::min(chunk, count - first);
      upload_to(points_, inputs, points + first * width, rows * width);
      kernel_.evaluate(inputs, rows, log_densities, gradients);
      download_from(points_, log_densities, &all.log_densities[first], rows);
      download_from(points_, gradients, all.gradients.data() + first * width, rows * width);
    }
    return all;
  }

  void evaluate_in_memory(const double* points, size_t count, double* log_densities) override {
    const size_t width = kernel_.model().inputs, chunk = chunk_for(count);
    double* unused_gradients = nullptr;
    share_block(points_, [&](auto place) { place(unused_gradients, chunk * width); });
    for (size_t first = 0; first < count; first += chunk) {
      kernel_.evaluate(points + first * width, std::min(chunk, count - first), log_densities + first,
                       unused_gradients);
    }
  }

  double work() const override { return kernel_.model().work; }
  Device& memory() const override { return *gpu_; }

  // The kernel's workspaces may take the other half.
  size_t room() const override { return workspace_bytes_ / 2; }

  void reserve(int chains, int max_depth) override { kernel_.reserve(chains, max_depth); }
  void advance(const Launch& launch) override { kernel_.advance(launch); }

 private:
  // How many of `count` points to evaluate at a time.
  size_t chunk_for(size_t count) const {
    const size_t point_bytes = (2 * size_t{1} * kernel_.model().inputs + 1) * sizeof(double);
    // Ranks that share a card each have a part of the back end's share, and so of this one.
    const size_t bytes =
        workspace_bytes_ / static_cast<size_t>(CardShare::backend) * static_cast<size_t>(CardShare::points);
    return std::min(count, bytes / point_bytes + 1);
  }

  std::shared_ptr<Gpu> gpu_;
  size_t workspace_bytes_;
  ChainKernel kernel_;
  DeviceArray<std::byte> points_;
};

}  // namespace

std::unique_ptr<Backend> make_device_backend(std::shared_ptr<Gpu> device, Kernel log_density,
                                             const SamplerKind& sampler, const GpuPlan& plan) {
  return std::make_unique<DeviceBackend>(std::move(device), std::move(log_density), sampler, plan);
}

}  // namespace warpfrog
