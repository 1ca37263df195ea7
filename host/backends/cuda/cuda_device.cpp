// Implements Gpu through NVIDIA's driver.
#include <fmt/core.h>

#include <bit>
#include <mutex>
#include <optional>

#include "diagnostics/device_usage.hpp"
#include "host/backends/cuda/driver.hpp"
#include "host/backends/cuda/driver_api.hpp"
#include "host/backends/cuda/pinned_download.hpp"
#include "host/backends/cuda/source.hpp"
#include "host/backends/cuda/stream.hpp"
#include "host/toolchain/gpu_compiler.hpp"

namespace warpfrog {
namespace {

using Address = DriverApi::Address;

// The device uses the primary context, as the CUDA runtime does, so that summaries can read its memory. The
// context is left to the end of the process, which is quicker than releasing it.
class CudaDevice : public Gpu {
 public:
  CudaDevice(const DriverApi& driver, int ordinal)
      : api_(driver),
        ordinal_(ordinal),
        device_(api_.device_at(ordinal)),
        card_(list_cuda_cards().at(ordinal).card),
        compiler_(card_.architecture, cuda_driver_version()) {
    check(api_.cuDevicePrimaryCtxRetain(&context_, device_), "opening the GPU");
    size_t total_bytes = 0;
    check(api().cuMemGetInfo_v2(&card_.free_bytes, &total_bytes), "measuring the GPU's memory");
  }

  CudaDevice(const CudaDevice&) = delete;
  CudaDevice& operator=(const CudaDevice&) = delete;
  // The destructor makes the context current, so that the members can free what they hold in it.
  ~CudaDevice() override { api(); }

  const Card& card() const override { return card_; }
  bool is_cuda() const override { return true; }

  // cuBLAS comes from the same release as NVRTC, which the driver is known to run.
  SharedLibrary cublas() const { return open_cublas(compiler_.nvrtc().version.major); }

  bool can_multiply() const override {
    try {
      cublas();
      return true;
    } catch (const std::runtime_error&) {
      return false;
    }
  }

  void* allocate(size_t bytes) override {
    Address address = 0;
    const int result = api().cuMemAlloc_v2(&address, bytes);
    if (result == DriverApi::out_of_memory) {
      throw std::runtime_error(fmt::format("{} has no room for {} MiB more. Try fewer chains or draws",
                                           card_.name, (bytes >> 20) + 1));
    }
    check(result, "allocating memory");
    return std::bit_cast<void*>(address);
  }

  void release(void* memory) noexcept override { api().cuMemFree_v2(std::bit_cast<Address>(memory)); }

  void upload(void* to, const void* from, size_t bytes) override {
    check(api().cuMemcpyHtoD_v2(std::bit_cast<Address>(to), from, bytes), "copying to the GPU");
  }

  void download(void* to, const void* from, size_t bytes) override {
    check(api().cuMemcpyDtoH_v2(to, std::bit_cast<Address>(from), bytes), "copying from the GPU");
  }

  void download_beside_kernels(void* to, const void* from, size_t bytes) override {
    const std::scoped_lock lock(downloading_);
    const DriverApi& current = api();
    if (!pinned_) {
      pinned_.emplace(current);
      ++traffic.allocations;
    }
    pinned_->copy(to, std::bit_cast<Address>(from), bytes);
  }

  std::unique_ptr<DeviceModule> compile(const std::string& source) override;

  // Makes the context current, since each thread has its own and any thread may call. If that fails, so does
  // the call that follows.
  const DriverApi& api() const noexcept {
    api_.cuCtxSetCurrent(context_);
    return api_;
  }

  void check(int result, std::string_view action) const {
    if (result != 0) api_.check(result, fmt::format("{} (cuda:{})", action, ordinal_));
  }

  // The driver sets a kernel's stack aside for every thread that the card can hold, however few run.
  void require_room_for_stacks(int bytes_of_each) const {
    const double bytes = 1.0 * bytes_of_each * card_.multiprocessors *
                         api_.attribute(device_, DriverApi::threads_per_multiprocessor);
    if (bytes <= static_cast<double>(card_.free_bytes)) return;
    throw std::runtime_error(
        fmt::format("{} has no room for the working memory of this model's solvers or loops: {} KiB a thread "
                    "come to {:.1f} GiB",
                    card_.name, bytes_of_each >> 10, bytes / (1 << 30)));
  }

 private:
  DriverApi api_;
  int ordinal_;
  int device_;
  Card card_;
  GpuCompiler compiler_;
  CUctx_st* context_ = nullptr;
  std::shared_ptr<void> summary_scratch_ = keep_summary_scratch();
  std::mutex downloading_;
  std::optional<PinnedDownload> pinned_;
};

class CudaModule : public DeviceModule {
 public:
  CudaModule(CudaDevice& device, const std::string& image) : device_(device) {
    device_.check(device_.api().cuModuleLoadData(&module_, image.c_str()), "loading the kernel");
  }
  CudaModule(const CudaModule&) = delete;
  CudaModule& operator=(const CudaModule&) = delete;
  ~CudaModule() override { device_.api().cuModuleUnload(module_); }

  int stack_bytes() const override {
    CUfunc_st* function = nullptr;
    int bytes = 0;
    if (device_.api().cuModuleGetFunction(&function, module_, kernel_name) != 0) return bytes;
    device_.check(device_.api().cuFuncGetAttribute(&bytes, DriverApi::function_local_bytes, function),
                  "loading the kernel");
    return bytes;
  }

  void repeat(std::span<const DeviceStep> steps, int rounds, const std::function<bool()>& goes_on) override {
    const DriverApi& api = device_.api();
    if (!stream_) stream_.emplace(api, device_, device_.cublas());
    const auto enqueue_steps = [&] {
      for (const DeviceStep& step : steps) {
        const auto* call = std::get_if<KernelCall>(&step);
        call ? enqueue(*call, stream_->get()) : stream_->multiply(std::get<MatrixProduct>(step));
      }
    };
    stream_->repeat(enqueue_steps, rounds, goes_on);
  }

 private:
  void launch_bytes(const char* kernel, const Grid& grid, std::span<const std::byte> arguments) override {
    enqueue({kernel, grid, arguments}, nullptr);
    // This waits for one stream and not the whole context, in which another thread may be recording a graph.
    device_.check(device_.api().cuStreamSynchronize(nullptr), fmt::format("running {}", kernel));
  }

  void enqueue(const KernelCall& call, CUstream_st* stream) {
    const auto& [kernel, grid, arguments] = call;
    const DriverApi& api = device_.api();
    const std::string action = fmt::format("running {}", kernel);
    const int shared_bytes = static_cast<int>(grid.shared_bytes);
    CUfunc_st* function = nullptr;
    device_.check(api.cuModuleGetFunction(&function, module_, kernel), action);
    // Without this a block gets at most 48 KiB.
    device_.check(
        api.cuFuncSetAttribute(function, DriverApi::function_max_dynamic_shared_bytes, shared_bytes), action);
    void* parameter = const_cast<std::byte*>(arguments.data());
    device_.check(api.cuLaunchKernel(function, grid.blocks, 1, 1, grid.threads, 1, 1, shared_bytes, stream,
                                     &parameter, nullptr),
                  action);
  }

  CudaDevice& device_;
  std::optional<Stream> stream_;
  CUmod_st* module_ = nullptr;
};

std::unique_ptr<DeviceModule> CudaDevice::compile(const std::string& source) {
  auto module = std::make_unique<CudaModule>(*this, compiler_.compile(source));
  require_room_for_stacks(module->stack_bytes());
  return module;
}

}  // namespace

std::shared_ptr<Gpu> open_cuda_device(int ordinal) {
  const DriverApi api = DriverApi::start();
  try {
    return std::make_shared<CudaDevice>(api, ordinal);
  } catch (const std::runtime_error& error) {
    throw NoGpu(error.what());
  }
}

}  // namespace warpfrog
