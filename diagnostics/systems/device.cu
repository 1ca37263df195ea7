#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>

#include <algorithm>
#include <cub/block/block_reduce.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>
#include <limits>
#include <stdexcept>
#include <string>

#include "diagnostics/batch/loo.hpp"
#include "diagnostics/batch/summarize.hpp"
#include "diagnostics/systems/entry.hpp"

namespace warpfrog::diagnostics {
namespace {

constexpr unsigned block_size = 256;

void check(cudaError_t status) {
  if (status != cudaSuccess) {
    throw std::runtime_error(std::string("cannot summarise draws on the GPU: ") + cudaGetErrorString(status));
  }
}

// Block (x, y) reduces part y of segment x. The order is fixed, so a result can be reproduced.
template <class T, class F, class Combine>
__global__ void __launch_bounds__(block_size)
    reduce_parts(Index length, F f, Combine combine, T identity, T* out) {
  using BlockReduce = cub::BlockReduce<T, block_size>;
  __shared__ typename BlockReduce::TempStorage storage;
  T partial = identity;
  for (Index i = blockIdx.y * block_size + threadIdx.x; i < length; i += gridDim.y * block_size) {
    partial = combine(partial, f(blockIdx.x, i));
  }
  const T total = BlockReduce(storage).Reduce(partial, combine);
  if (threadIdx.x == 0) out[Index{blockIdx.x} * gridDim.y + blockIdx.y] = total;
}

class DeviceSystem {
 public:
  template <class T>
  using Vector = thrust::device_vector<T>;

  template <class F>
  static void for_each(Extent extent, F f) {
    thrust::for_each_n(thrust::device, thrust::counting_iterator<Index>(0),
                       extent.segments * extent.rows * extent.columns, [=] WF_TARGET(Index i) {
                         const Index row = i / extent.columns;
                         f(row / extent.rows, row % extent.rows, i % extent.columns);
                       });
  }

  template <class F>
  static void sum_columns(Extent extent, F f, double* out) {
    for_each({extent.segments, 1, extent.columns}, [=] WF_TARGET(Index segment, Index, Index column) {
      double total = 0;
      for (Index row = 0; row < extent.rows; ++row) total += f(segment, row, column);
      out[segment * extent.columns + column] = total;
    });
  }

  // Long segments are cut into parts, so that a few variables can fill the card.
  template <class F>
  void sum(Index segments, Index length, F f, double* out) {
    const unsigned parts = std::clamp<Index>(length / (16 * block_size), 1, block_size);
    double* const partial = scratch(partial_sums_, segments * parts);
    reduce_parts<<<dim3(segments, parts), block_size>>>(length, f, thrust::plus<double>{}, 0.0, partial);
    check(cudaGetLastError());
    reduce_parts<<<segments, block_size>>>(parts, Part{partial, parts}, thrust::plus<double>{}, 0.0, out);
    check(cudaGetLastError());
  }

  template <class F>
  static void greatest(Index segments, Index length, F f, double* out) {
    reduce_parts<<<segments, block_size>>>(length, f, Greater{}, -std::numeric_limits<double>::infinity(),
                                           out);
    check(cudaGetLastError());
  }

  template <class F>
  static void least(Index segments, Index length, F f, Least* out) {
    const auto candidate = [=] WF_TARGET(Index segment, Index i) { return Least{f(segment, i), i}; };
    const Least identity{std::numeric_limits<double>::infinity(), length - 1};
    reduce_parts<<<segments, block_size>>>(length, candidate, Lesser{}, identity, out);
    check(cudaGetLastError());
  }

  void sort(Index segments, Index length, const double* keys, double* sorted, u32* order) {
    u32* const positions = scratch(positions_, segments * length);
    u32* const starts = scratch(starts_, segments + 1);
    for_each({segments, 1, length},
             [=] WF_TARGET(Index segment, Index, Index i) { positions[segment * length + i] = i; });
    for_each({1, 1, segments + 1},
             [=] WF_TARGET(Index, Index, Index segment) { starts[segment] = segment * length; });
    std::size_t bytes = 0;
    const auto sort_pairs = [&](void* storage) {
      check(cub::DeviceSegmentedRadixSort::SortPairs(storage, bytes, keys, sorted, positions, order,
                                                     segments * length, segments, starts, starts + 1));
    };
    sort_pairs(nullptr);  // asks for the size of the storage
    sort_pairs(scratch(sort_storage_, bytes / sizeof(double) + 1));
  }

  void sort_least(Index segments, Index length, Index, const double* keys, double* sorted, u32* order) {
    sort(segments, length, keys, sorted, order);
  }

  void sort_valley(Index segments, Index length, const double* keys, double* sorted, u32* order) {
    sort(segments, length, keys, sorted, order);
  }

  struct Part {
    const double* partial;
    Index parts;
    WF_TARGET double operator()(Index segment, Index i) const { return partial[segment * parts + i]; }
  };

 private:
  Vector<double> partial_sums_;
  Vector<double> sort_storage_;
  Vector<u32> positions_;
  Vector<u32> starts_;
};

DrawsView on_device(DrawsView view, DeviceSystem::Vector<double>& staging) {
  if (view.memory == Memory::device) return view;
  const Index size = (view.variables - 1) * view.variable_stride + (view.chains - 1) * view.chain_stride +
                     (view.draws - 1) * view.draw_stride + 1;
  check(cudaMemcpy(scratch(staging, size), view.data, size * sizeof(double), cudaMemcpyHostToDevice));
  view.data = raw(staging);
  view.memory = Memory::device;
  return view;
}

}  // namespace

void summarize_on_device(const DrawsView& draws, const SummaryOptions& options, std::size_t batch_size,
                         std::span<Summary> summaries) {
  Batch<DeviceSystem> batch;
  DeviceSystem::Vector<double> staging;
  DeviceSystem::Vector<double> scores;
  upload(normal_scores(Shape::of(draws).split_size()), scores);
  for (Index first = 0; first < draws.variables; first += batch_size) {
    load(batch, on_device(draws.slice(first, batch_size), staging));
    summarize(batch, options, raw(scores), &summaries[first]);
  }
}

void rough_ess_on_device(const DrawsView& draws, std::size_t batch_size, std::span<double> ess) {
  Batch<DeviceSystem> batch;
  DeviceSystem::Vector<double> staging;
  for (Index first = 0; first < draws.variables; first += batch_size) {
    load(batch, on_device(draws.slice(first, batch_size), staging));
    rough_ess(batch, &ess[first]);
  }
}

void loo_on_device(const LooDraws& draws, std::size_t batch_size, std::span<ObservationLoo> observations) {
  LooBatch<DeviceSystem> batch;
  DeviceSystem::Vector<double> staging;
  DeviceSystem::Vector<double> predictive_staging;
  for (Index first = 0; first < observations.size(); first += batch_size) {
    LooDraws part = draws.slice(first, batch_size);
    part.log_likelihood = on_device(part.log_likelihood, staging);
    if (part.observed) part.predictive = on_device(part.predictive, predictive_staging);
    cross_validate(batch, part, &observations[first]);
  }
}

}  // namespace warpfrog::diagnostics

bool warpfrog::can_summarize_on_device() {
  using namespace diagnostics;
  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, reduce_parts<double, DeviceSystem::Part, thrust::plus<double>>);
  return cudaGetLastError() == cudaSuccess;
}
