// The CPU as a Device.
#include <algorithm>
#include <cstring>
#include <new>

#include "host/backends/cpu/lane_kernel.hpp"
#include "host/backends/device.hpp"
#include "host/support/huge_pages.hpp"
#include "kernels/math/checks.hpp"

namespace warpfrog {
namespace {

class CpuOutputKernel final : public OutputKernel {
 public:
  explicit CpuOutputKernel(const Graph& graph) : kernel_(LaneKernel::outputs(emit_outputs(graph))) {}

  void run(const double* inputs, std::span<const int> wanted, double* outputs, std::size_t stride,
           std::span<std::uint8_t> failed) override {
    const std::vector<int>& slots = kernel_.kernel().output_slots;
    const std::size_t lanes = native_lanes();
    kernel_.for_blocks(inputs, failed.size(), [&](const LaneKernel::Block& block) {
      for (std::size_t k = 0; k < wanted.size(); ++k) {
        std::copy_n(block.value + slots[wanted[k]] * lanes, block.count, outputs + k * stride + block.first);
      }
      for (int lane = 0; lane < block.count; ++lane)
        failed[block.first + lane] = math::failure_byte(block.result[lane]);
    });
  }

 private:
  LaneKernel kernel_;
};

class CpuDevice final : public Device {
 public:
  void* allocate(std::size_t bytes) override {
    void* memory = ::operator new(bytes);
    prefer_huge_pages(memory, bytes);
    return memory;
  }
  void release(void* memory) noexcept override { ::operator delete(memory); }
  void upload(void* to, const void* from, std::size_t bytes) override { std::memcpy(to, from, bytes); }
  void download(void* to, const void* from, std::size_t bytes) override { std::memcpy(to, from, bytes); }

  std::unique_ptr<OutputKernel> compile_outputs(const Graph& outputs) override {
    return std::make_unique<CpuOutputKernel>(outputs);
  }
};

}  // namespace

const std::shared_ptr<Device>& cpu_device() {
  static const std::shared_ptr<Device> cpu = std::make_shared<CpuDevice>();
  return cpu;
}

}  // namespace warpfrog
