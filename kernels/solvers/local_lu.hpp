#pragma once

#include "kernels/solvers/function.hpp"
#include "kernels/solvers/lu.hpp"

namespace warpfrog::solvers {

// The linear system of a Newton step, in one thread's own memory.
template <class T, class Size>
struct LocalLu {
  Size size;
  Local<T, decltype(size * size + size)> storage{size * size + size};

  WF_INLINE Lu<T, 1, T*> factors() { return {size, storage, &storage[size * size]}; }
  WF_INLINE T& operator()(int i, int j) { return factors()(i, j); }
  WF_INLINE void factor() { factors().factor(Solo{}); }

  // Solves in place for a matrix stored by rows. These systems are mostly tiny, and solved thousands of
  // times, so it works on whole rows that the function can unroll.
  template <class Function>
  WF_INLINE void solve(const Function& f, T* rows, int columns) {
    const Lu<T, 1, T*> lu = factors();
    const auto x = [=](int i, int c) -> T& { return rows[i * columns + c]; };
    const auto subtract = [&](int i, int k) {
      const T multiple = lu(i, k);
      f.repeat(columns, [&](int c) { x(i, c) -= multiple * x(k, c); });
    };
    for (int k = 0; k + 1 < size; ++k) lu.swap_rows(Solo{}, k, lu.pivots[k], columns, x);
    for (int i = 1; i < size; ++i) {
      for (int k = 0; k < i; ++k) subtract(i, k);
    }
    for (int i = size - 1; i >= 0; --i) {
      for (int k = i + 1; k < size; ++k) subtract(i, k);
      f.repeat(columns, [&](int c) { x(i, c) *= lu(i, i); });
    }
  }
};

}  // namespace warpfrog::solvers
