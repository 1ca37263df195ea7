#include "host/backends/groups/shared_gpu.hpp"

#include <algorithm>
#include <utility>

#include "host/backends/cuda/source.hpp"

namespace warpfrog {

class SharedGpu::Module final : public DeviceModule {
 public:
  Module(SharedGpu& owner, const std::string& source, Compiled& compiled)
      : owner_(owner), source_(source), compiled_(compiled) {
    const std::scoped_lock lock(compiled_.mutex);
    if (!compiled_.joint) compiled_.joint = owner_.gpu_->compile(joint_source(source_));
  }

  // Each thread's products have matrices of their own, so batched steps take turns on the whole GPU.
  void repeat(std::span<const DeviceStep> steps, int rounds, const std::function<bool()>& goes_on) override {
    const std::scoped_lock lock(compiled_.mutex);
    if (!compiled_.plain) compiled_.plain = owner_.gpu_->compile(source_);
    compiled_.plain->repeat(steps, rounds, goes_on);
  }

  int stack_bytes() const override { return compiled_.joint->stack_bytes(); }

 private:
  void launch_bytes(const char* kernel, const Grid& grid, std::span<const std::byte> arguments) override {
    owner_.launches_.launch(*compiled_.joint, {kernel, grid, arguments});
  }

  SharedGpu& owner_;
  const std::string& source_;
  Compiled& compiled_;
};

SharedGpu::SharedGpu(std::shared_ptr<Gpu> gpu, std::size_t shares)
    : gpu_(std::move(gpu)), share_(gpu_->card()), launches_(*gpu_) {
  const auto parts = static_cast<double>(shares);
  share_.multiprocessors = std::max(share_.multiprocessors / static_cast<int>(shares), 1);
  share_.free_bytes /= shares;
  share_.memory_bytes_per_second /= parts;
  share_.cache_bytes /= parts;
}

std::unique_ptr<DeviceModule> SharedGpu::compile(const std::string& source) {
  std::unique_lock lock(mutex_);
  auto& [kept_source, compiled] = *by_source_.try_emplace(source).first;
  lock.unlock();
  return std::make_unique<Module>(*this, kept_source, compiled);
}

}  // namespace warpfrog
