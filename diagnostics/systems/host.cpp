#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>
#include <thrust/execution_policy.h>
#include <thrust/host_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/transform_reduce.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "diagnostics/batch/summarize.hpp"
#include "diagnostics/systems/entry.hpp"
#include "diagnostics/systems/host_sort.hpp"

#if defined(__x86_64__) && !defined(__clang__)  // Clang cannot clone templates
#define WF_WIDEST_VECTORS __attribute__((flatten, target_clones("avx512f", "avx2", "default")))
#else
#define WF_WIDEST_VECTORS
#endif

namespace warpfrog::diagnostics {
namespace {

// One thread's work on one batch. Thrust's own loops and sums would not use the vector unit.
class HostSystem {
 public:
  template <class T>
  using Vector = thrust::host_vector<T>;

  template <class F>
  WF_WIDEST_VECTORS static void for_each(Extent extent, const F& function) {
    const F f = function;  // a local copy, which no store can alias
    for (Index segment = 0; segment < extent.segments; ++segment) {
      for (Index row = 0; row < extent.rows; ++row) {
#pragma GCC ivdep
        for (Index column = 0; column < extent.columns; ++column) f(segment, row, column);
      }
    }
  }

  template <class F>
  static void sum_columns(Extent extent, const F& f, double* out) {
    std::fill_n(out, extent.segments * extent.columns, 0.0);
    for_each(extent, [=](Index segment, Index row, Index column) {
      out[segment * extent.columns + column] += f(segment, row, column);
    });
  }

  template <class F>
  WF_WIDEST_VECTORS static void sum(Index segments, Index length, const F& f, double* out) {
    constexpr Index lanes = 32;
    for (Index segment = 0; segment < segments; ++segment) {
      std::array<double, lanes> partial{};
      Index i = 0;
      for (; i + lanes <= length; i += lanes) {
        for (Index lane = 0; lane < lanes; ++lane) partial[lane] += f(segment, i + lane);
      }
      double rest = 0;
      for (; i < length; ++i) rest += f(segment, i);
      out[segment] = std::accumulate(partial.begin(), partial.end(), rest);
    }
  }

  template <class F>
  static void least(Index segments, Index length, const F& f, Least* out) {
    const thrust::counting_iterator<Index> first(0);
    for (Index segment = 0; segment < segments; ++segment) {
      const auto candidate = [&](Index i) { return Least{f(segment, i), i}; };
      out[segment] =
          thrust::transform_reduce(thrust::host, first, first + length, candidate, candidate(0), Lesser{});
    }
  }

  void sort(Index segments, Index length, const double* keys, double* sorted, u32* order) {
    for (Index i = 0; i < segments * length; i += length)
      sorter_.sort({keys + i, length}, sorted + i, order + i);
  }

  static void sort_valley(Index segments, Index length, const double* keys, double* sorted, u32* order) {
    for (Index i = 0; i < segments * length; i += length) {
      diagnostics::sort_valley({keys + i, length}, sorted + i, order + i);
    }
  }

 private:
  DrawSorter sorter_;
};

template <class F>
void for_each_batch(const DrawsView& draws, Index batch_size, const F& f) {
  tbb::enumerable_thread_specific<Batch<HostSystem>> batches;
  tbb::parallel_for(Index{0}, draws.variables, batch_size, [&](Index first) {
    Batch<HostSystem>& batch = batches.local();
    load(batch, draws.slice(first, batch_size));
    f(batch, first);
  });
}

}  // namespace

void summarize_on_host(const DrawsView& draws, const SummaryOptions& options, std::size_t batch_size,
                       std::span<Summary> summaries) {
  const std::vector<double> scores = normal_scores(Shape::of(draws).split_size());
  for_each_batch(draws, batch_size, [&](Batch<HostSystem>& batch, Index first) {
    summarize(batch, options, scores.data(), &summaries[first]);
  });
}

void rough_ess_on_host(const DrawsView& draws, std::size_t batch_size, std::span<double> ess) {
  for_each_batch(draws, batch_size,
                 [&](Batch<HostSystem>& batch, Index first) { rough_ess(batch, &ess[first]); });
}

}  // namespace warpfrog::diagnostics
