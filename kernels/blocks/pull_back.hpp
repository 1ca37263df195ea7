#pragma once

#include "kernels/math/elementary.hpp"
#include "kernels/team.hpp"

namespace warpfrog::blocks {

// A block whose `forward` computes the derivative of another block, inside a solver's function.
//   sizes:     the counts of Routine's arguments and results, then Routine's own sizes
//   arguments: Routine's arguments, then the adjoints of its results
//   results:   the adjoints of Routine's arguments
//   scratch:   Routine's results, then its scratch
template <class Routine>
struct PullBack {
  template <class T>
  static WF_TARGET void forward(const Solo& team, const int* sizes, T* arguments, T* results, T* scratch) {
    T *const seeds = arguments + sizes[0], *const inner_scratch = scratch + sizes[1];
    T total{};
    for (int k = 0; k < sizes[1]; ++k) total += math::abs(seeds[k]);
    Routine::template forward<T>(team, sizes + 2, arguments, scratch, inner_scratch);
    Routine::template backward<T>(team, sizes + 2, arguments, scratch, inner_scratch, seeds, results);
    for (int k = 0; k < sizes[0]; ++k) results[k] = math::select(total != 0.0, results[k], T{});
  }
};

}  // namespace warpfrog::blocks
