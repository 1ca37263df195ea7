#include "host/backends/cuda/stream.hpp"

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace warpfrog {
namespace {

// NVIDIA advises this size for Hopper. Without a workspace, cuBLAS would allocate inside the graph.
constexpr size_t workspace_bytes = size_t{32} << 20;

}  // namespace

Stream::Stream(const DriverApi& driver, Gpu& device, SharedLibrary cublas)
    : driver_(driver),
      cublas_{cublas},
      stream_(nullptr, driver.cuStreamDestroy_v2),
      workspace_(device, workspace_bytes),
      handle_(nullptr, cublas_.cublasDestroy_v2) {
  CUstream_st* stream = nullptr;
  driver_.check(driver_.cuStreamCreate(&stream, DriverApi::stream_non_blocking), "making a stream");
  stream_.reset(stream);
  cublasContext* handle = nullptr;
  check_cublas(cublas_.cublasCreate_v2(&handle));
  handle_.reset(handle);
  // The stream is set first, because setting it resets the workspace.
  check_cublas(cublas_.cublasSetStream_v2(handle, stream));
  check_cublas(cublas_.cublasSetWorkspace_v2(handle, workspace_.data(), workspace_.size()));
}

// A handle's default math mode keeps Sgemm in FP32. TF32 would round the operands to three digits.
void Stream::multiply(const MatrixProduct& product) {
  const auto call = [&]<class Number>(auto gemm, Number one) {
    const Number kept = product.adds ? one : 0;
    return gemm(handle_.get(), product.is_transposed ? CublasApi::transposed : CublasApi::as_stored,
                CublasApi::as_stored, product.result_size(), product.count, product.operand_size(), &one,
                static_cast<const Number*>(product.matrix), product.rows,
                static_cast<const Number*>(product.operands), product.stride, &kept,
                static_cast<Number*>(product.results), product.stride);
  };
  check_cublas(product.is_single ? call(cublas_.cublasSgemm_v2, 1.0F) : call(cublas_.cublasDgemm_v2, 1.0));
}

Stream::Handle<CUgraphExec_st> Stream::capture(const std::function<void()>& enqueue) {
  constexpr const char* action = "recording a CUDA graph";
  driver_.check(driver_.cuStreamBeginCapture_v2(get(), DriverApi::capture_thread_local), action);
  CUgraph_st* graph = nullptr;
  try {
    enqueue();
  } catch (...) {
    // The capture must end, or this thread could not free memory while the exception unwinds.
    if (driver_.cuStreamEndCapture(get(), &graph) == 0) driver_.cuGraphDestroy(graph);
    throw;
  }
  driver_.check(driver_.cuStreamEndCapture(get(), &graph), action);
  const Handle<CUgraph_st> recorded(graph, driver_.cuGraphDestroy);
  CUgraphExec_st* executable = nullptr;
  driver_.check(driver_.cuGraphInstantiateWithFlags(&executable, graph, 0), action);
  return {executable, driver_.cuGraphExecDestroy};
}

void Stream::repeat(const std::function<void()>& enqueue, int rounds, const std::function<bool()>& goes_on) {
  constexpr const char* action = "running the batched kernels";
  // The first round runs directly, so that cuBLAS loads its kernels outside the capture.
  enqueue();
  driver_.check(driver_.cuStreamSynchronize(get()), action);
  if (!goes_on()) return;
  const Handle<CUgraphExec_st> graph = capture(enqueue);
  do {
    for (int round = 0; round < rounds; ++round)
      driver_.check(driver_.cuGraphLaunch(graph.get(), get()), action);
    driver_.check(driver_.cuStreamSynchronize(get()), action);
  } while (goes_on());
}

void Stream::check_cublas(int status) const {
  if (status != 0) throw std::runtime_error(fmt::format("cuBLAS: {}", cublas_.cublasGetStatusString(status)));
}

}  // namespace warpfrog
