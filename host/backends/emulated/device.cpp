#include "host/backends/emulated/device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <stdexcept>

#include "host/backends/emulated/memory.hpp"
#include "host/backends/emulated/scheduler.hpp"
#include "host/toolchain/toolchain.hpp"

namespace warpfrog {
namespace {

using emulated::Fault;
using emulated::GuardedMemory;

class EmulatedDevice : public Gpu {
 public:
  EmulatedDevice(unsigned order_seed, Fault fault, size_t memory_bytes)
      : scheduler_(order_seed), fault_(fault) {
    card_.free_bytes = memory_bytes;
  }

  const Card& card() const override { return card_; }
  bool is_cuda() const override { return false; }

  void* allocate(size_t bytes) override {
    const std::scoped_lock lock(mutex_);
    fault_.before(Fault::Call::allocate);
    size_t held = 0;
    for (const auto& entry : allocations_) held += entry.second->end() - entry.second->begin();
    if (bytes == 0 || bytes > card_.free_bytes - held) {
      throw std::runtime_error(fmt::format("the emulated device cannot allocate {} bytes", bytes));
    }
    auto memory = std::make_unique<GuardedMemory>(bytes);
    memory->set_open(false);
    std::byte* address = memory->begin();
    allocations_[address] = std::move(memory);
    return address;
  }

  void release(void* memory) noexcept override {
    const std::scoped_lock lock(mutex_);
    allocations_.erase(static_cast<std::byte*>(memory));
  }

  void upload(void* to, const void* from, size_t bytes) override {
    const std::scoped_lock lock(mutex_);
    copy(to, from, bytes, holder(to, bytes));
  }

  void download(void* to, const void* from, size_t bytes) override {
    const std::scoped_lock lock(mutex_);
    copy(to, from, bytes, holder(from, bytes));
  }

  std::unique_ptr<DeviceModule> compile(const std::string& source) override;

  void run(const gpu::EmulatedKernel& kernel, const Grid& grid, std::span<const std::byte> arguments) {
    const std::scoped_lock lock(mutex_);
    fault_.before(Fault::Call::launch);
    if (grid.blocks < 1 || grid.threads < 1 || grid.threads > kernel.max_threads ||
        grid.threads % gpu::warp_size != 0 || grid.shared_bytes > card_.shared_bytes ||
        arguments.size() != kernel.argument_bytes) {
      throw std::runtime_error(
          fmt::format("invalid launch: {} blocks of {} threads, {} shared bytes and {} bytes of arguments",
                      grid.blocks, grid.threads, grid.shared_bytes, arguments.size()));
    }
    for (const auto& entry : allocations_) entry.second->set_open(true);
    scheduler_.run(kernel, grid, arguments.data());
    for (const auto& entry : allocations_) entry.second->set_open(false);
  }

  // Makes the same checks as cuBLAS. Unless the product adds, the old results do not affect the new ones.
  template <class Number>
  void multiply(const MatrixProduct& product) {
    const size_t operand_size = product.operand_size(), result_size = product.result_size(),
                 rows = product.rows;
    if (product.count < 1 || product.stride < std::max(product.rows, product.columns))
      throw std::runtime_error("invalid matrix product");
    const auto* operands = static_cast<const Number*>(product.operands);
    auto* results = static_cast<Number*>(product.results);
    std::vector<Number> matrix(operand_size * result_size), operand(operand_size), result(result_size);
    download(matrix.data(), product.matrix, std::span(matrix).size_bytes());
    for (size_t first = 0; first < size_t{1} * product.count * product.stride; first += product.stride) {
      download(operand.data(), operands + first, std::span(operand).size_bytes());
      download(result.data(), results + first, std::span(result).size_bytes());
      for (size_t i = 0; i < result_size; ++i) {
        if (!product.adds) result[i] = 0;
        for (size_t k = 0; k < operand_size; ++k)
          result[i] += matrix[product.is_transposed ? i * rows + k : k * rows + i] * operand[k];
      }
      upload(results + first, result.data(), std::span(result).size_bytes());
    }
  }

 private:
  const GuardedMemory& holder(const void* address, size_t bytes) const {
    const auto* first = static_cast<const std::byte*>(address);
    const auto after = allocations_.upper_bound(first);
    if (after == allocations_.begin() || first + bytes > std::prev(after)->second->end()) {
      throw std::runtime_error("a copy reaches outside the device's memory");
    }
    return *std::prev(after)->second;
  }

  void copy(void* to, const void* from, size_t bytes, const GuardedMemory& memory) {
    fault_.before(Fault::Call::copy);
    memory.set_open(true);
    std::memcpy(to, from, bytes);
    memory.set_open(false);
  }

  // One multiprocessor keeps the default number of chains small. Threads run one at a time, so large teams
  // only cost more.
  Card card_{.name = "emulated device",
             .architecture = 90,
             .multiprocessors = 1,
             .clock_hz = 1.5e9,
             .double_lanes = 64,
             .shared_bytes = size_t{227} << 10,
             .memory_bytes_per_second = 1e11,
             .largest_team = gpu::warp_size};
  std::map<const std::byte*, std::unique_ptr<GuardedMemory>> allocations_;
  emulated::Scheduler scheduler_;
  Fault fault_;
  std::mutex mutex_;  // draws are downloaded by a thread of their own
};

class EmulatedModule : public DeviceModule {
 public:
  EmulatedModule(EmulatedDevice& device, const std::string& source)
      : device_(device), module_(compile_for_host(source)) {}

  void repeat(std::span<const DeviceStep> steps, int rounds, const std::function<bool()>& goes_on) override {
    run(steps);
    while (goes_on()) {
      for (int round = 0; round < rounds; ++round) run(steps);
    }
  }

 private:
  void run(std::span<const DeviceStep> steps) {
    for (const DeviceStep& step : steps) {
      if (const auto* call = std::get_if<KernelCall>(&step)) {
        launch_bytes(call->kernel, call->grid, call->arguments);
      } else {
        const auto& product = std::get<MatrixProduct>(step);
        product.is_single ? device_.multiply<float>(product) : device_.multiply<double>(product);
      }
    }
  }

  void launch_bytes(const char* name, const Grid& grid, std::span<const std::byte> arguments) override {
    gpu::EmulatedKernel kernel{};
    module_.function<void(gpu::EmulatedKernel*)>(name)(&kernel);
    device_.run(kernel, grid, arguments);
  }

  EmulatedDevice& device_;
  HostModule module_;
};

std::unique_ptr<DeviceModule> EmulatedDevice::compile(const std::string& source) {
  return std::make_unique<EmulatedModule>(*this, source);
}

}  // namespace

std::shared_ptr<Gpu> open_emulated_device(unsigned order_seed, Fault fault, size_t memory_bytes) {
  return std::make_shared<EmulatedDevice>(order_seed, fault, memory_bytes);
}

}  // namespace warpfrog
