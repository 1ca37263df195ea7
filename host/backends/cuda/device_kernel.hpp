#pragma once

#include <memory>
#include <string>

#include "host/backends/cuda/gpu.hpp"
#include "host/backends/cuda/source.hpp"
#include "models/codegen/kernel.hpp"

namespace warpfrog {

// A compiled kernel, and its tables on the device.
class DeviceKernel {
 public:
  DeviceKernel(Gpu& device, const Kernel& kernel, const std::string& source)
      : DeviceKernel(device, kernel, device.compile(source)) {}

  DeviceKernel(Gpu& device, const Kernel& kernel, std::unique_ptr<DeviceModule> module)
      : module_(std::move(module)), indexes_(device, kernel.indexes), numbers_(device, kernel.numbers) {}

  template <class Arguments>
  void launch(const Grid& grid, Arguments arguments) {
    arguments.tables = tables();
    module_->launch(kernel_name, grid, arguments);
  }

  DeviceModule& module() const { return *module_; }
  Tables tables() const { return {indexes_.data(), numbers_.data()}; }

 private:
  std::unique_ptr<DeviceModule> module_;
  DeviceArray<int> indexes_;
  DeviceArray<double> numbers_;
};

}  // namespace warpfrog
