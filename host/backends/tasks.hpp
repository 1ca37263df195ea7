// Runs the tasks of kernels/tasks on a device. The CPU has them built in, and a GPU compiles them once.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "host/backends/cuda/gpu.hpp"

namespace warpfrog {

class Tasks {
 public:
  explicit Tasks(Device& device) : results_(device) {}

  Device& device() const { return results_.device(); }

  // Returns when all items are done. The CPU divides them among threads by the `numbers` that each touches.
  template <class Task>
  void run(const Task& task, std::size_t items, std::size_t numbers);

  // `fill` runs tasks that write `count` numbers on the device, and this returns them in host memory.
  std::vector<double> results(std::size_t count, const std::function<void(double*)>& fill);

 private:
  std::unique_ptr<DeviceModule> module_;
  DeviceArray<double> results_;
};

}  // namespace warpfrog
