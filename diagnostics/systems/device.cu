// The `Card` of device_system.hpp, in CUDA. All its work goes to the default stream, so a download waits for
// the kernels before it.
#include <cub/block/block_reduce.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <stdexcept>
#include <string>

#include "diagnostics/systems/device_system.hpp"

namespace warpfrog::diagnostics {
namespace {

constexpr unsigned block_size = 256;

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears the error, which the next launch would otherwise report too.
  throw std::runtime_error(std::string("cannot summarise draws on the GPU: ") + cudaGetErrorString(status));
}

template <class F>
__global__ void __launch_bounds__(block_size) call_each(Extent extent, F f) {
  const Index i = Index{blockIdx.x} * block_size + threadIdx.x;
  const Index row = i / extent.columns;
  const Index segment = row / extent.rows;
  if (segment < extent.segments) f(segment, row - segment * extent.rows, i - row * extent.columns);
}

// Block (x, y) reduces part y of segment x, in a fixed order.
template <class T, class F, class Combine>
__global__ void __launch_bounds__(block_size)
    reduce_parts(Index length, F f, Combine combine, T identity, T* out) {
  using BlockReduce = cub::BlockReduce<T, block_size>;
  __shared__ typename BlockReduce::TempStorage storage;
  T partial = identity;
#pragma unroll 1
  for (Index i = blockIdx.y * block_size + threadIdx.x; i < length; i += gridDim.y * block_size) {
    partial = combine(partial, f(blockIdx.x, i));
  }
  const T total = BlockReduce(storage).Reduce(partial, combine);
  if (threadIdx.x == 0) out[Index{blockIdx.x} * gridDim.y + blockIdx.y] = total;
}

struct CudaCard {
  static int select(const DrawsView& draws) {
    cudaPointerAttributes holder{};
    check(draws.memory == Memory::device ? cudaPointerGetAttributes(&holder, draws.data)
                                         : cudaGetDevice(&holder.device));
    check(cudaSetDevice(holder.device));
    return holder.device;
  }

  static Arena::Block allocate(std::size_t bytes) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes));
    return {memory, [](void* block) { cudaFree(block); }};
  }

  static void upload(void* to, const void* from, std::size_t bytes) {
    check(cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice));
  }

  static void download(void* to, const void* from, std::size_t bytes) {
    check(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost));
  }

  template <class F>
  static void for_each(Extent extent, F f) {
    const Index count = extent.segments * extent.rows * extent.columns;
    if (count == 0) return;
    call_each<<<(count + block_size - 1) / block_size, block_size>>>(extent, f);
    check(cudaGetLastError());
  }

  template <class T, class F, class Combine>
  static void reduce(Index segments, Index parts, Index length, F f, Combine combine, T identity, T* out) {
    reduce_parts<<<dim3(segments, parts), block_size>>>(length, f, combine, identity, out);
    check(cudaGetLastError());
  }

  static void sort_pairs(SortedPairs& pairs, Index count, int bits, void* storage, std::size_t& bytes) {
    cub::DoubleBuffer<u64> keys(pairs.keys, pairs.spare_keys);
    cub::DoubleBuffer<u32> values(pairs.values, pairs.spare_values);
    check(cub::DeviceRadixSort::SortPairs(storage, bytes, keys, values, static_cast<u32>(count), 0, bits));
    pairs = {keys.Current(), keys.Alternate(), values.Current(), values.Alternate()};
  }
};

}  // namespace

void summarize_on_device(const DrawsView& draws, const SummaryOptions& options, std::size_t batch_size,
                         std::span<Summary> summaries) {
  DeviceStatistics<CudaCard>::summarize(draws, options, batch_size, summaries);
}

void rough_ess_on_device(const DrawsView& draws, std::size_t batch_size, std::span<double> ess) {
  DeviceStatistics<CudaCard>::rough_ess(draws, batch_size, ess);
}

void loo_on_device(const LooDraws& draws, std::size_t batch_size, std::span<ObservationLoo> observations) {
  DeviceStatistics<CudaCard>::loo(draws, batch_size, observations);
}

}  // namespace warpfrog::diagnostics

bool warpfrog::can_summarize_on_device() {
  using namespace diagnostics;
  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, reduce_parts<double, PartialResults<double>, Plus>);
  return cudaGetLastError() == cudaSuccess;
}
