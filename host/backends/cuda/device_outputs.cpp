#include "host/backends/cuda/device_outputs.hpp"

#include <algorithm>

#include "host/backends/cuda/device_kernel.hpp"
#include "kernels/cuda/arguments.hpp"

namespace warpfrog {
namespace {

using gpu::output_threads;

size_t blocks_for(size_t rows) { return (rows + output_threads - 1) / output_threads; }

class DeviceOutputs : public OutputKernel {
 public:
  DeviceOutputs(std::shared_ptr<Device> device, Kernel outputs, size_t chunk_bytes)
      : device_(std::move(device)),
        model_(std::move(outputs)),
        kernel_(*device_, model_, outputs_source(model_)),
        chunk_bytes_(chunk_bytes) {}

  void run(const double* inputs, std::span<const int> wanted, double* outputs, size_t stride,
           std::span<std::uint8_t> failed) override {
    std::vector<int> slots;
    for (const int output : wanted) slots.push_back(model_.output_slots[output]);
    const size_t width = model_.inputs;
    const size_t row_bytes = (width + model_.value_slots + slots.size()) * sizeof(double) + 1;
    const size_t chunk = std::min(failed.size(), blocks_for(chunk_bytes_ / row_bytes + 1) * output_threads);

    const DeviceArray<int> output_slots(*device_, slots);
    DeviceArray<double> input_rows(*device_, chunk * width);
    const DeviceArray<double> memory(*device_, blocks_for(chunk) * output_threads * model_.value_slots);
    const DeviceArray<double> output_rows(*device_, chunk * slots.size());
    const DeviceArray<std::uint8_t> failures(*device_, chunk);
    std::vector<double> results;
    for (size_t first = 0; first < failed.size(); first += chunk) {
      const size_t rows = std::min(chunk, failed.size() - first);
      input_rows.upload({inputs + first * width, rows * width});
      kernel_.launch({static_cast<int>(blocks_for(rows)), output_threads},
                     gpu::OutputArguments{.rows = static_cast<int>(rows),
                                          .inputs = model_.inputs,
                                          .value_slots = model_.value_slots,
                                          .outputs = static_cast<int>(slots.size()),
                                          .output_slots = output_slots.data(),
                                          .input_rows = input_rows.data(),
                                          .memory = memory.data(),
                                          .output_rows = output_rows.data(),
                                          .failed = failures.data()});
      failures.download(failed.subspan(first, rows));
      results.resize(rows * slots.size());
      output_rows.download(results);
      for (size_t k = 0; k < slots.size(); ++k) {
        std::copy_n(&results[k * rows], rows, outputs + k * stride + first);
      }
    }
  }

 private:
  std::shared_ptr<Device> device_;
  Kernel model_;
  DeviceKernel kernel_;
  size_t chunk_bytes_;
};

}  // namespace

std::unique_ptr<OutputKernel> make_device_outputs(std::shared_ptr<Device> device, Kernel outputs,
                                                  size_t chunk_bytes) {
  return std::make_unique<DeviceOutputs>(std::move(device), std::move(outputs), chunk_bytes);
}

}  // namespace warpfrog
