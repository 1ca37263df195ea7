// A GPU that many threads use at once, each as if it had a small card to itself.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "host/backends/groups/joint_launches.hpp"

namespace warpfrog {

// Equal sources are compiled once, and their launches run jointly. The traffic is that of all threads.
class SharedGpu final : public Gpu {
 public:
  // `card` then describes one of `shares` equal parts of the GPU.
  SharedGpu(std::shared_ptr<Gpu> gpu, std::size_t shares);

  JointLaunches& launches() { return launches_; }

  const Card& card() const override { return share_; }
  bool is_cuda() const override { return gpu_->is_cuda(); }
  bool can_multiply() const override { return gpu_->can_multiply(); }

  void* allocate(std::size_t bytes) override { return gpu_->allocate(bytes); }
  void release(void* memory) noexcept override { gpu_->release(memory); }
  void upload(void* to, const void* from, std::size_t bytes) override { gpu_->upload(to, from, bytes); }
  void download(void* to, const void* from, std::size_t bytes) override { gpu_->download(to, from, bytes); }

  std::unique_ptr<DeviceModule> compile(const std::string& source) override;

 private:
  class Module;

  // Each module is compiled at its first use.
  struct Compiled {
    std::mutex mutex;
    std::unique_ptr<DeviceModule> joint;
    std::unique_ptr<DeviceModule> plain;
  };

  std::shared_ptr<Gpu> gpu_;
  Card share_;
  JointLaunches launches_;
  std::mutex mutex_;
  std::map<std::string, Compiled> by_source_;
};

}  // namespace warpfrog
