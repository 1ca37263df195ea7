// A CUDA stream that takes cuBLAS's products, and replays its work as a CUDA graph.
#pragma once

#include <functional>
#include <memory>

#include "host/backends/cuda/cublas_api.hpp"
#include "host/backends/cuda/driver_api.hpp"
#include "host/backends/cuda/gpu.hpp"

namespace warpfrog {

// The device's context must be current in every call, the destructor's too.
class Stream {
 public:
  Stream(const DriverApi& driver, Gpu& device, SharedLibrary cublas);

  CUstream_st* get() const { return stream_.get(); }

  void multiply(const MatrixProduct& product);

  // As DeviceModule::repeat, for the work that `enqueue` puts into this stream.
  void repeat(const std::function<void()>& enqueue, int rounds, const std::function<bool()>& goes_on);

 private:
  template <class T>
  using Handle = std::unique_ptr<T, int (*)(T*)>;

  Handle<CUgraphExec_st> capture(const std::function<void()>& enqueue);
  void check_cublas(int status) const;

  const DriverApi& driver_;
  CublasApi cublas_;
  Handle<CUstream_st> stream_;
  DeviceArray<std::byte> workspace_;
  Handle<cublasContext> handle_;
};

}  // namespace warpfrog
