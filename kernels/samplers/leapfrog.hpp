// The two halves of a leapfrog step, between which the density is evaluated. Vectors are given by their
// numbers, and a position's gradient is in the vector after it.
#pragma once

#include "kernels/samplers/workspace.hpp"

namespace warpfrog {

// Kicks the momentum for half a step, and moves the position for a whole one. `to` may be `from`.
template <class Team, class Work>
WF_INLINE void start_leapfrog(const Team& team, const Work& work, int from, int momentum, int to,
                              int half_momentum, double step) {
  const auto start = work[from], force = work[from + 1], full = work[momentum];
  const auto end = work[to], half = work[half_momentum];
  for_each_batch(team, work.packs(), [&](auto i) {
    const auto old_momentum = load_at(full, i), push = load_at(force, i), place = load_at(start, i);
    const auto kicked = old_momentum + step / 2 * push;
    store_at(end, i, place + step * kicked);
    store_at(half, i, kicked);
  });
}

// Kicks the momentum for the other half, and returns the kinetic energy.
template <class Team, class Work>
WF_INLINE double finish_leapfrog(const Team& team, const Work& work, int position, int half_momentum,
                                 int momentum, double step) {
  const auto half = work[half_momentum], force = work[position + 1], full = work[momentum];
  const double half_step = step / 2;
  typename Work::Pack squares{};
  for_each_batch(team, work.packs(), [&](auto i) {
    const auto old_momentum = load_at(half, i), push = load_at(force, i);
    const auto kicked = old_momentum + half_step * push;
    store_at(full, i, kicked);
    squares += kicked * kicked;
  });
  return total(team, squares) / 2;
}

}  // namespace warpfrog
