// What the CUDA back end needs of a GPU. The CUDA driver provides it, and so does the emulated device.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "host/backends/device.hpp"

namespace warpfrog {

struct Card {
  std::string name;
  int architecture = 0;  // 90 for sm_90
  int multiprocessors = 0;
  double clock_hz = 0;
  double double_lanes = 0;  // double-precision multiply-adds per multiprocessor and cycle
  size_t free_bytes = 0;
  size_t shared_bytes = 0;  // the most that one block may have
  double memory_bytes_per_second = 0;
  double cache_bytes = 4 << 20;  // the size of the L2 cache
  int largest_team = 256;        // the largest team that the cost model may choose by itself
};

struct Grid {
  int blocks = 1;
  int threads = 0;
  size_t shared_bytes = 0;
};

struct KernelCall {
  const char* kernel;
  Grid grid;
  std::span<const std::byte> arguments;
};

// Multiplies a column-major matrix, or its transpose, by `count` vectors. The vectors start `stride` numbers
// apart, and so do their results.
struct MatrixProduct {
  const void* matrix;
  int rows, columns;
  bool is_transposed;
  const void* operands;
  void* results;
  int count, stride;
  bool adds;               // add to the results instead of overwriting them
  bool is_single = false;  // all three arrays hold floats, and otherwise doubles

  int operand_size() const { return is_transposed ? rows : columns; }
  int result_size() const { return is_transposed ? columns : rows; }
};

using DeviceStep = std::variant<KernelCall, MatrixProduct>;

// Compiled source whose kernels were defined with WF_KERNEL.
class DeviceModule {
 public:
  virtual ~DeviceModule() = default;

  // Returns when the kernel has finished.
  template <class Arguments>
  void launch(const char* kernel, const Grid& grid, const Arguments& arguments) {
    launch_bytes(kernel, grid, std::as_bytes(std::span(&arguments, 1)));
  }

  // Runs the steps once, and then in batches of `rounds` while `goes_on` returns true. `goes_on` may
  // download. The device must support products (see `Gpu::can_multiply`).
  virtual void repeat(std::span<const DeviceStep> steps, int rounds,
                      const std::function<bool()>& goes_on) = 0;

  // The local memory of each thread of the model's kernel, which includes any spilt registers.
  virtual int stack_bytes() const { return 0; }

 private:
  virtual void launch_bytes(const char* kernel, const Grid& grid, std::span<const std::byte> arguments) = 0;
};

class Gpu : public Device {
 public:
  Gpu* gpu() final { return this; }
  virtual const Card& card() const = 0;

  // Whether CUDA code in this process, such as Thrust, can read its memory.
  virtual bool is_cuda() const = 0;

  // Whether it runs a MatrixProduct. Asking may load a large library.
  virtual bool can_multiply() const { return true; }

  virtual std::unique_ptr<DeviceModule> compile(const std::string& source) = 0;
  std::unique_ptr<OutputKernel> compile_outputs(const Graph& outputs) final;
};

}  // namespace warpfrog
