// Statistics that need sorted draws: quantiles, the HDI and rank normalisation.
#pragma once

#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>

#include <algorithm>
#include <cmath>

#include "diagnostics/batch/batch.hpp"
#include "diagnostics/quantile.hpp"

namespace warpfrog::diagnostics {

// Sorts `length` keys of each variable into `batch.sorted`.
template <class System>
void sort(Batch<System>& batch, const double* keys, Index length) {
  const Index total = batch.variables * length;
  batch.system.sort(batch.variables, length, keys, scratch(batch.sorted, total), scratch(batch.order, total));
}

// Finds the landmarks from `length` sorted draws of each variable, with the median as the centre.
template <class System>
void find_landmarks(Batch<System>& batch, Index length) {
  const double* const all_sorted = raw(batch.sorted);
  Landmarks* const landmarks = scratch(batch.landmarks, batch.variables);
  const Quantile q5(0.05, length);
  const Quantile q50(0.5, length);
  const Quantile q95(0.95, length);
  batch.system.for_each({batch.variables, 1, 1}, [=] WF_TARGET(Index v, Index, Index) {
    const double* const sorted = all_sorted + v * length;
    const double min = sorted[0];
    const double max = sorted[length - 1];
    const double median = q50.of(sorted);
    const double half_range = std::fmin(std::fmax(max / 2 - min / 2, 1e-300), 1e300);
    const double scale = std::ldexp(1.0, -std::ilogb(half_range));
    landmarks[v] = {min,  q5.of(sorted), median, q95.of(sorted), max, std::isfinite(median) ? median : 0,
                    scale};
  });
  download(batch.landmarks, batch.variables, batch.host.landmarks);
}

// The HDI is the first of the narrowest intervals that span floor(mass * size) steps between sorted draws.
template <class System>
void find_hdi(Batch<System>& batch, double mass, Summary* out) {
  const Index size = batch.shape.size();
  const Index steps = std::min(static_cast<Index>(mass * static_cast<double>(size)), size - 1);
  const double* const sorted = raw(batch.sorted);
  Least* const narrowest = scratch(batch.least, batch.variables);
  const auto width = [=] WF_TARGET(Index v, Index i) {
    const double low = sorted[v * size + i];
    const double high = sorted[v * size + i + steps];
    return high == low ? 0 : high - low;
  };
  batch.system.least(batch.variables, size - steps, width, narrowest);
  double* const ends = scratch(batch.sums, 2 * batch.variables);
  batch.system.for_each({batch.variables, 2, 1}, [=] WF_TARGET(Index v, Index end, Index) {
    ends[2 * v + end] = sorted[v * size + narrowest[v].index + end * steps];
  });
  const std::vector<double>& found = download(batch.sums, 2 * batch.variables, batch.host.sums);
  for (Index v = 0; v < batch.variables; ++v) {
    out[v].hdi_low = found[2 * v];
    out[v].hdi_high = found[2 * v + 1];
  }
}

// Calls `assign(i, first + last)` for each i in [begin, end), where sorted[first..last] tie with sorted[i].
template <class F>
WF_TARGET void for_each_rank(const double* sorted, Index size, Index begin, Index end, const F& assign) {
  Index first = begin;
  if (begin > 0 && sorted[begin - 1] == sorted[begin]) {
    first = thrust::lower_bound(thrust::seq, sorted, sorted + begin, sorted[begin]) - sorted;
  }
  for (Index i = begin; i < end; first = i) {
    Index past = i + 1;
    while (past < end && sorted[past] == sorted[i]) ++past;
    if (past == end && end < size && sorted[end] == sorted[i]) {
      past = thrust::upper_bound(thrust::seq, sorted + end, sorted + size, sorted[i]) - sorted;
    }
    for (; i < past && i < end; ++i) assign(i, first + past - 1);
  }
}

// Fills `batch.series` with normal scores. `order` says where each of `batch.sorted` belongs.
template <class System>
void assign_scores(Batch<System>& batch, const u32* order, const double* scores) {
  constexpr Index tile_size = 64;
  const Index size = batch.shape.split_size();
  const double* const sorted = raw(batch.sorted);
  double* const series = scratch(batch.series, batch.variables * size);
  const Extent tiles{batch.variables, (size + tile_size - 1) / tile_size, 1};
  batch.system.for_each(tiles, [=] WF_TARGET(Index v, Index tile, Index) {
    const Index begin = tile * tile_size;
    const Index end = begin + tile_size < size ? begin + tile_size : size;
    for_each_rank(sorted + v * size, size, begin, end, [&](Index i, Index doubled_rank) {
      series[v * size + order[v * size + i]] = scores[doubled_rank];
    });
  });
}

// Turns the sorted split draws into their sorted distances from the median, and returns their order.
template <class System>
const u32* fold(Batch<System>& batch) {
  const Index size = batch.shape.split_size();
  const Extent extent{batch.variables, 1, size};
  const Landmarks* const landmarks = raw(batch.landmarks);
  const u32* const order = raw(batch.order);
  double* const sorted = raw(batch.sorted);
  double* const distances = raw(batch.series);
  u32* const folded_order = scratch(batch.folded_order, batch.variables * size);
  batch.system.for_each(extent, [=] WF_TARGET(Index v, Index, Index i) {
    distances[v * size + i] = std::fabs(sorted[v * size + i] - landmarks[v].centre);
  });
  batch.system.sort_valley(batch.variables, size, distances, sorted, folded_order);
  batch.system.for_each(extent, [=] WF_TARGET(Index v, Index, Index i) {
    folded_order[v * size + i] = order[v * size + folded_order[v * size + i]];
  });
  return folded_order;
}

}  // namespace warpfrog::diagnostics
