// Compiled graphs of outputs on a GPU, with one thread for each row.
#include <algorithm>

#include "host/backends/cuda/card_shares.hpp"
#include "host/backends/cuda/device_kernel.hpp"
#include "host/backends/kernel_check.hpp"
#include "kernels/cuda/arguments.hpp"

namespace warpfrog {
namespace {

using gpu::output_threads;

// Enough rows to fill any card.
constexpr size_t most_chunk_bytes = size_t{256} << 20;

size_t blocks_for(size_t rows) { return (rows + output_threads - 1) / output_threads; }

class DeviceOutputs : public OutputKernel {
 public:
  DeviceOutputs(Gpu& gpu, Kernel outputs)
      : device_(gpu.shared_from_this()),
        model_(std::move(outputs)),
        kernel_(gpu, model_, outputs_source(model_)),
        chunk_bytes_(std::min(most_chunk_bytes, bytes_of(CardShare::output_kernel, gpu.card()) / 2)),
        workspace_(gpu),
        rows_(gpu) {}

  void run(const double* inputs, std::span<const int> wanted, double* outputs, size_t stride,
           std::span<std::uint8_t> failed) override {
    const size_t width = model_.inputs;
    const size_t chunk = chunk_for(failed.size(), width + wanted.size());
    double *input_rows = nullptr, *output_rows = nullptr;
    std::uint8_t* failures = nullptr;
    share_block(rows_, [&](auto place) {
      place(input_rows, chunk * width);
      place(output_rows, chunk * wanted.size());
      place(failures, chunk);
    });
    std::vector<double> results;
    for (size_t first = 0; first < failed.size(); first += chunk) {
      const size_t rows = std::min(chunk, failed.size() - first);
      upload_to(rows_, input_rows, inputs + first * width, rows * width);
      run_on_device(input_rows, wanted, output_rows, rows, {failures, rows});
      download_from(rows_, failures, &failed[first], rows);
      results.resize(rows * wanted.size());
      download_from(rows_, output_rows, results.data(), results.size());
      for (size_t k = 0; k < wanted.size(); ++k)
        std::copy_n(&results[k * rows], rows, outputs + k * stride + first);
    }
  }

  void run_on_device(const double* inputs, std::span<const int> wanted, double* outputs, size_t stride,
                     std::span<std::uint8_t> failed) override {
    std::vector<int> slots;
    for (const int output : wanted) slots.push_back(model_.output_slots[output]);
    const size_t chunk = chunk_for(failed.size(), model_.value_slots);
    gpu::OutputArguments arguments{.inputs = model_.inputs,
                                   .value_slots = model_.value_slots,
                                   .outputs = static_cast<int>(slots.size()),
                                   .output_stride = static_cast<i64>(stride)};
    share_block(workspace_, [&](auto place) {
      place(arguments.output_slots, slots.size());
      place(arguments.memory, blocks_for(chunk) * output_threads * model_.value_slots);
    });
    upload_to(workspace_, arguments.output_slots, slots.data(), slots.size());
    for (size_t first = 0; first < failed.size(); first += chunk) {
      arguments.rows = static_cast<int>(std::min(chunk, failed.size() - first));
      arguments.input_rows = inputs + first * model_.inputs;
      arguments.output_rows = outputs + first;
      arguments.failed = failed.data() + first;
      kernel_.launch({static_cast<int>(blocks_for(arguments.rows)), output_threads}, arguments);
    }
  }

 private:
  // How many of `rows` to take at a time, if each needs `numbers` doubles.
  size_t chunk_for(size_t rows, size_t numbers) const {
    return std::min(rows, blocks_for(chunk_bytes_ / (numbers * sizeof(double) + 1) + 1) * output_threads);
  }

  std::shared_ptr<Device> device_;
  Kernel model_;
  DeviceKernel kernel_;
  size_t chunk_bytes_;
  DeviceArray<std::byte> workspace_;
  DeviceArray<std::byte> rows_;  // copies of the inputs and outputs that are in host memory
};

}  // namespace

std::unique_ptr<OutputKernel> Gpu::compile_outputs(const Graph& outputs) {
  Kernel emitted = emit_outputs(outputs);
  const std::string source = emitted.source;
  auto kernel = std::make_unique<DeviceOutputs>(*this, std::move(emitted));
  check_outputs(*this, source, outputs, *kernel);
  return kernel;
}

}  // namespace warpfrog
