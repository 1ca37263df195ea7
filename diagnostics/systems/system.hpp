// A *system* is where draws live, as in Thrust. The statistics in batch/ are written once, over the few
// primitives that each system provides. A segment is usually one variable.
//
//   Vector<T>                                      numbers in the system's memory, which a resize may lose
//   for_each(extent, f)                            f(segment, row, column), in any order
//   sum_columns(extent, f, out)                    out[segment][column] = sum over rows of f
//   sum(segments, length, f, out)                  out[segment] = sum over i of f(segment, i)
//   greatest(segments, length, f, out)             out[segment] = the largest f(segment, i)
//   least(segments, length, f, out)                out[segment] = the first smallest f(segment, i)
//   sort(segments, length, keys, sorted, order)    sorted[segment][i] = keys[segment][order[segment][i]]
//   sort_least(segments, length, count, ...)       the same, but only for i < count
//   sort_valley(...)                               the same, for keys that fall and then rise
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "kernels/portable.hpp"

namespace warpfrog::diagnostics {

using Index = std::size_t;

struct Extent {
  Index segments;
  Index rows;
  Index columns;
};

struct Least {
  double value;
  Index index;
};

struct Lesser {
  WF_TARGET Least operator()(const Least& a, const Least& b) const {
    return b.value < a.value || (b.value == a.value && b.index < a.index) ? b : a;
  }
};

struct Greater {
  WF_TARGET double operator()(double a, double b) const { return b > a ? b : a; }
};

template <class Vector>
auto* raw(Vector& vector) {
  return vector.data();
}

// A device's vectors have overloads of these two.
template <class T>
void copy_to_system(const T* from, Index count, std::vector<T>& to) {
  std::copy_n(from, count, to.data());
}

template <class T>
void copy_to_host(const std::vector<T>& from, Index count, T* to) {
  std::copy_n(from.data(), count, to);
}

// Scratch memory only grows, so that all batches after the first allocate nothing.
template <class Vector>
auto* scratch(Vector& vector, Index size) {
  if (vector.size() < size) vector.resize(size);
  return raw(vector);
}

}  // namespace warpfrog::diagnostics
