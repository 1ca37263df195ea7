#pragma once

#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/transform_reduce.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include "diagnostics/systems/host_sort.hpp"
#include "diagnostics/systems/system.hpp"
#include "diagnostics/systems/widest_vectors.hpp"

namespace warpfrog::diagnostics {

// The system of one CPU thread. It has its own loops and sums, since Thrust's would not be vectorised.
class HostSystem {
 public:
  template <class T>
  using Vector = std::vector<T>;

  template <class F>
  static void for_each(Extent extent, const F& f) {
    with_widest_vectors([=] {
      for (Index segment = 0; segment < extent.segments; ++segment) {
        for (Index row = 0; row < extent.rows; ++row) {
#ifndef __clang__
#pragma GCC ivdep
#endif
          for (Index column = 0; column < extent.columns; ++column) f(segment, row, column);
        }
      }
    });
  }

  template <class F>
  static void sum_columns(Extent extent, const F& f, double* out) {
    std::fill_n(out, extent.segments * extent.columns, 0.0);
    for_each(extent, [=](Index segment, Index row, Index column) {
      out[segment * extent.columns + column] += f(segment, row, column);
    });
  }

  template <class F>
  static void sum(Index segments, Index length, const F& f, double* out) {
    reduce(segments, length, f, std::plus<>(), 0, out);
  }

  template <class F>
  static void greatest(Index segments, Index length, const F& f, double* out) {
    reduce(segments, length, f, Greater(), -HUGE_VAL, out);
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

  void sort_least(Index segments, Index length, Index count, const double* keys, double* sorted, u32* order) {
    for (Index i = 0; i < segments * length; i += length) {
      sorter_.sort_least({keys + i, length}, count, sorted + i, order + i);
    }
  }

  static void sort_valley(Index segments, Index length, const double* keys, double* sorted, u32* order) {
    for (Index i = 0; i < segments * length; i += length) {
      diagnostics::sort_valley({keys + i, length}, sorted + i, order + i);
    }
  }

 private:
  template <class F, class Combine>
  static void reduce(Index segments, Index length, const F& f, Combine combine, double identity,
                     double* out) {
    with_widest_vectors([=] {
      constexpr Index lanes = 32;
      for (Index segment = 0; segment < segments; ++segment) {
        std::array<double, lanes> partial;
        partial.fill(identity);
        Index i = 0;
        for (; i + lanes <= length; i += lanes) {
#pragma omp simd
          for (Index lane = 0; lane < lanes; ++lane)
            partial[lane] = combine(partial[lane], f(segment, i + lane));
        }
        double rest = identity;
        for (; i < length; ++i) rest = combine(rest, f(segment, i));
        out[segment] = std::accumulate(partial.begin(), partial.end(), rest, combine);
      }
    });
  }

  DrawSorter sorter_;
};

}  // namespace warpfrog::diagnostics
