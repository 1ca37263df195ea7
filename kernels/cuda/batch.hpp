// Batches of a vector's elements. A thread issues all the loads of a batch before it waits for the first, so
// it pays the memory's latency once for the batch. An unrolled loop would not do that: the compiler cannot
// move a load above a store that may be to the same vector.
#pragma once

#include "kernels/team.hpp"

namespace warpfrog::gpu {

// Four doubles fill a 32-byte sector, which is the unit that a GPU's caches move.
constexpr int batch_size = 4;

// The indexes of one thread's elements, `Stride` apart. A batch with a stride of 1 is always full. Any other
// may reach past `count`, where it reads zeros and writes nothing.
template <int Stride>
struct Batch {
  int first;
  int count;

  WF_INLINE int operator[](int k) const { return first + k * Stride; }
  WF_INLINE bool has(int k) const { return Stride == 1 || (*this)[k] < count; }
};

// The values of a batch, with arithmetic element by element.
struct alignas(16) Numbers {
  double at[batch_size];

  Numbers() = default;
  WF_INLINE Numbers(double x) : at{x, x, x, x} {}  // NOLINT(google-explicit-constructor)

  template <class Function>
  WF_INLINE static Numbers of(Function function) {
    Numbers result;
    WF_UNROLL
    for (int k = 0; k < batch_size; ++k) result.at[k] = function(k);
    return result;
  }

#define WF_ELEMENTWISE(op)                                                   \
  friend WF_INLINE Numbers operator op(const Numbers& a, const Numbers& b) { \
    return of([&](int k) { return a.at[k] op b.at[k]; });                    \
  }
  WF_ELEMENTWISE(+)
  WF_ELEMENTWISE(-)
  WF_ELEMENTWISE(*)
#undef WF_ELEMENTWISE

  // Adds the elements in order, as a loop over single elements would.
  friend WF_INLINE void operator+=(double& total, const Numbers& terms) {
    WF_UNROLL
    for (const double term : terms.at) total += term;
  }
};

using warpfrog::load_at;
using warpfrog::store_at;

template <class Vector, int Stride>
WF_INLINE Numbers load_at(const Vector& vector, Batch<Stride> batch) {
  return Numbers::of([&](int k) -> double { return batch.has(k) ? vector[batch[k]] : 0; });
}

template <class Vector, int Stride>
WF_INLINE void store_at(const Vector& vector, Batch<Stride> batch, const Numbers& values) {
  WF_UNROLL
  for (int k = 0; k < batch_size; ++k) {
    if (batch.has(k)) vector[batch[k]] = values.at[k];
  }
}

// Implements `for_each_batch` for a team of `Threads`. A short remainder goes one element at a time.
template <int Threads, class Body>
WF_INLINE void in_batches(int rank, int count, Body body) {
  constexpr int shortest = Threads == 1 ? batch_size : Threads + 1;
  int first = 0;
  WF_NO_UNROLL
  for (; count - first >= shortest; first += batch_size * Threads) body(Batch<Threads>{first + rank, count});
  WF_NO_UNROLL
  for (int i = first + rank; i < count; i += Threads) body(i);
}

}  // namespace warpfrog::gpu
