// The system of a GPU, and the statistics on it. All that needs CUDA is left to a `Card`:
//
//   select(draws)                                   makes their card current, and returns its number
//   allocate(bytes), upload(...), download(...)     an Arena::Block, and copies as memcpy takes them
//   for_each(extent, f)                             as a system's
//   reduce(segments, parts, length, f, combine, identity, out)
//                                                   out[segment][part] combines one share of f(segment, i)
//   sort_pairs(pairs, count, bits, storage, bytes)  a stable sort by the keys' lowest bits. With no storage,
//                                                   it only sets the bytes that it needs
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#include "diagnostics/batch/loo.hpp"
#include "diagnostics/batch/summarize.hpp"
#include "diagnostics/device_usage.hpp"
#include "diagnostics/systems/arena.hpp"
#include "diagnostics/systems/entry.hpp"
#include "kernels/math/normal.hpp"

namespace warpfrog::diagnostics {

template <class Card, class T>
class DeviceVector {
 public:
  T* data() const { return data_; }
  Index size() const { return size_; }

  void resize(Index size) {
    data_ = static_cast<T*>(Arena::take(size * sizeof(T)));
    size_ = size;
  }

  friend void copy_to_system(const T* from, Index count, DeviceVector& to) {
    count_copy(count * sizeof(T));
    Card::upload(to.data_, from, count * sizeof(T));
  }

  friend void copy_to_host(const DeviceVector& from, Index count, T* to) {
    count_copy(count * sizeof(T));
    Card::download(to, from.data_, count * sizeof(T));
  }

 private:
  T* data_ = nullptr;
  Index size_ = 0;
};

// A radix sort goes back and forth between two buffers, and swaps the pointers if it ends in the spare one.
struct SortedPairs {
  u64* keys;
  u64* spare_keys;
  u32* values;
  u32* spare_values;
};

// Maps a double to bits that sort, as unsigned integers, in the same order.
WF_FUNCTION u64 ordered_bits(double x) {
  constexpr u64 sign = u64{1} << 63;
  u64 bits = 0;
  memcpy(&bits, &x, sizeof bits);
  return (bits & sign) != 0 ? ~bits : bits | sign;
}

struct Plus {
  WF_TARGET double operator()(double a, double b) const { return a + b; }
};

template <class T>
struct PartialResults {
  const T* results;
  Index parts;

  WF_TARGET T operator()(Index segment, Index part) const { return results[segment * parts + part]; }
};

template <class Card>
class DeviceSystem {
 public:
  template <class T>
  using Vector = DeviceVector<Card, T>;

  template <class F>
  static void for_each(Extent extent, F f) {
    Card::for_each(extent, f);
  }

  template <class F>
  static void sum_columns(Extent extent, F f, double* out) {
    for_each({extent.segments, 1, extent.columns}, [=] WF_TARGET(Index segment, Index, Index column) {
      double total = 0;
      for (Index row = 0; row < extent.rows; ++row) total += f(segment, row, column);
      out[segment * extent.columns + column] = total;
    });
  }

  template <class F>
  void sum(Index segments, Index length, F f, double* out) {
    reduce(segments, length, f, Plus{}, 0.0, partial_sums_, out);
  }

  template <class F>
  void greatest(Index segments, Index length, F f, double* out) {
    reduce(segments, length, f, Greater{}, -infinity, partial_sums_, out);
  }

  template <class F>
  void least(Index segments, Index length, F f, Least* out) {
    const auto candidate = [=] WF_TARGET(Index segment, Index i) { return Least{f(segment, i), i}; };
    reduce(segments, length, candidate, Lesser{}, Least{infinity, length - 1}, partial_least_, out);
  }

  // The whole card sorts all segments as one, and a stable sort by segment then parts them again. A segmented
  // sort would give each segment one block, and so leave most of the card idle where segments are long.
  void sort(Index segments, Index length, const double* keys, double* sorted, u32* order) {
    const Index count = segments * length;
    // The results are written last, so until then their memory serves as the spare buffers.
    SortedPairs pairs{scratch(keys_, count), reinterpret_cast<u64*>(sorted), scratch(places_, count), order};
    Card::for_each({1, 1, count}, [=] WF_TARGET(Index, Index, Index i) {
      pairs.keys[i] = ordered_bits(keys[i]);
      pairs.values[i] = static_cast<u32>(i);
    });
    sort_pairs(pairs, count, std::numeric_limits<u64>::digits);
    if (segments > 1) {
      Card::for_each({1, 1, count}, [=] WF_TARGET(Index, Index, Index i) {
        pairs.keys[i] = pairs.values[i] / static_cast<u32>(length);
      });
      sort_pairs(pairs, count, static_cast<int>(std::bit_width(segments - 1)));
    }
    Card::for_each({1, 1, count}, [=] WF_TARGET(Index, Index, Index i) {
      const u32 place = pairs.values[i];
      sorted[i] = keys[place];
      order[i] = place % static_cast<u32>(length);
    });
  }

  void sort_least(Index segments, Index length, Index, const double* keys, double* sorted, u32* order) {
    sort(segments, length, keys, sorted, order);
  }

  void sort_valley(Index segments, Index length, const double* keys, double* sorted, u32* order) {
    sort(segments, length, keys, sorted, order);
  }

 private:
  static constexpr double infinity = std::numeric_limits<double>::infinity();

  // Long segments are cut into parts, so that a few variables can fill the card. The cut depends on the
  // length alone, so a result can be reproduced.
  template <class T, class F, class Combine>
  static void reduce(Index segments, Index length, F f, Combine combine, T identity, Vector<T>& partial,
                     T* out) {
    constexpr Index shortest_part = 4096;  // 16 numbers for each thread of a block
    constexpr Index most_parts = 1024;     // about as many blocks as the largest GPUs hold
    const Index parts = std::clamp<Index>(length / shortest_part, 1, most_parts);
    T* const results = parts == 1 ? out : scratch(partial, segments * parts);
    Card::reduce(segments, parts, length, f, combine, identity, results);
    if (parts > 1)
      Card::reduce(segments, 1, parts, PartialResults<T>{results, parts}, combine, identity, out);
  }

  void sort_pairs(SortedPairs& pairs, Index count, int bits) {
    std::size_t bytes = 0;
    Card::sort_pairs(pairs, count, bits, nullptr, bytes);
    Card::sort_pairs(pairs, count, bits, scratch(sort_storage_, bytes + 1), bytes);
  }

  Vector<double> partial_sums_;
  Vector<Least> partial_least_;
  Vector<u64> keys_;
  Vector<u32> places_;
  Vector<std::byte> sort_storage_;
};

// Implements the device functions of entry.hpp.
template <class Card>
struct DeviceStatistics {
  using System = DeviceSystem<Card>;
  using Numbers = DeviceVector<Card, double>;

  static Arena arena_for(const DrawsView& draws) {
    return {Card::select(draws), Card::allocate,
            summary_scratch_bytes(draws.variables, draws.chains * draws.draws)};
  }

  static DrawsView on_device(DrawsView view, Numbers& staging) {
    if (view.memory == Memory::device) return view;
    const Index size = (view.variables - 1) * view.variable_stride + (view.chains - 1) * view.chain_stride +
                       (view.draws - 1) * view.draw_stride + 1;
    scratch(staging, size);
    copy_to_system(view.data, size, staging);
    view.data = staging.data();
    view.memory = Memory::device;
    return view;
  }

  // Computes `normal_scores` on the GPU, since they are twice as many as the draws and costly to copy.
  static void compute_scores(Index size, Numbers& scores) {
    if (size == 0) return;
    double* const out = scratch(scores, 2 * size - 1);
    Card::for_each({1, 1, size}, [=] WF_TARGET(Index, Index, Index i) {
      const double p = (static_cast<double>(i) / 2 + 0.625) / (static_cast<double>(size) + 0.25);
      const double score = math::normal_quantile(p);
      out[2 * size - 2 - i] = -score;
      out[i] = score;
    });
  }

  static void summarize(const DrawsView& draws, const SummaryOptions& options, Index batch_size,
                        std::span<Summary> summaries) {
    const Arena arena = arena_for(draws);
    Batch<System> batch;
    Numbers staging, scores;
    compute_scores(Shape::of(draws).split_size(), scores);
    for (Index first = 0; first < draws.variables; first += batch_size) {
      load(batch, on_device(draws.slice(first, batch_size), staging));
      diagnostics::summarize(batch, options, scores.data(), &summaries[first]);
    }
  }

  static void rough_ess(const DrawsView& draws, Index batch_size, std::span<double> ess) {
    const Arena arena = arena_for(draws);
    Batch<System> batch;
    Numbers staging;
    for (Index first = 0; first < draws.variables; first += batch_size) {
      load(batch, on_device(draws.slice(first, batch_size), staging));
      diagnostics::rough_ess(batch, &ess[first]);
    }
  }

  static void loo(const LooDraws& draws, Index batch_size, std::span<ObservationLoo> observations) {
    const Arena arena = arena_for(draws.log_likelihood);
    LooBatch<System> batch;
    Numbers staging, predictive_staging;
    for (Index first = 0; first < observations.size(); first += batch_size) {
      LooDraws part = draws.slice(first, batch_size);
      part.log_likelihood = on_device(part.log_likelihood, staging);
      if (part.observed) part.predictive = on_device(part.predictive, predictive_staging);
      cross_validate(batch, part, &observations[first]);
    }
  }
};

}  // namespace warpfrog::diagnostics
