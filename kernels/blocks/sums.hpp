// Long sums of products, and a team's sums of scattered adjoints.
#pragma once

#include "kernels/math/elementary.hpp"
#include "kernels/team.hpp"

namespace warpfrog::blocks {

// Calls finish(row, sum of term(j) for j in [starts[row], starts[row + 1])) once for each row. The whole
// team works on each row if that takes fewer steps than giving each thread its own rows.
template <class T, class Team, class Term, class Finish>
WF_INLINE void sum_rows(const Team& team, const int* starts, int begin, int end, Term term, Finish finish) {
  constexpr int steps_in_team_sum = 8;
  const int rows = end - begin, length = (starts[end] - starts[begin]) / rows;
  const bool shared = team.size() > 1 && rows * (length / team.size() + steps_in_team_sum) <
                                             (rows + team.size() - 1) / team.size() * length;
  const int step = shared ? team.size() : 1;
  for (int row = begin + (shared ? 0 : team.rank()); row < end; row += shared ? 1 : team.size()) {
    T even{}, odd{};
    int j = starts[row] + (shared ? team.rank() : 0);
    for (; j + step < starts[row + 1]; j += 2 * step) {
      even += term(j);
      odd += term(j + step);
    }
    if (j < starts[row + 1]) even += term(j);
    const T total = shared ? team.sum(even + odd) : even + odd;
    if (!shared || team.rank() == 0) finish(row, total);
  }
}

// Where rows of a team would add to the same adjoint, each writes to an edge of its own instead. This adds
// the edges of slots [begin, end) in a fixed order, so that a seed reproduces its run.
template <class T, class Team, class Memory>
WF_FUNCTION void gather_edges(const Team& team, const int* starts, const int* edges, int begin, int end,
                              Memory adjoint) {
  sum_rows<T>(
      team, starts, begin, end, [&](int j) { return adjoint[edges[j]]; },
      [&](int slot, T total) { adjoint[slot] += total; });
  team.sync();
}

// Row i is offsets[i] plus a sum of slots, each times a coefficient or, without `Linear`, another slot.
template <bool Linear>
struct SparseSums {
  const int* starts;
  const int* slots;
  const int* factor_slots;
  const double* coefficients;
  const double* offsets;
  int first_slot;

  template <class T, class Team, class Memory>
  WF_TARGET void forward(const Team& team, int begin, int end, Memory value) const {
    sum_rows<T>(
        team, starts, begin, end, [&](int j) { return factor<T>(j, value) * value[slots[j]]; },
        [&](int row, T total) { value[first_slot + row] = total + offsets[row]; });
  }

  template <class T, class Memory>
  WF_TARGET void backward(int begin, int end, Memory value, Memory adjoint) const {
    for (int row = end - 1; row >= begin; --row) {
      const T seed = adjoint[first_slot + row];
      for (int j = starts[row]; j < starts[row + 1]; ++j) {
        adjoint[slots[j]] += math::times_or_zero(seed, factor<T>(j, value));
        if constexpr (!Linear) adjoint[factor_slots[j]] += math::times_or_zero(seed, value[slots[j]]);
      }
    }
  }

  // The edges of `slots` come first, then those of `factor_slots`.
  template <class T, class Team, class Memory>
  WF_TARGET void backward_to_edges(const Team& team, int begin, int end, Memory value, Memory adjoint,
                                   const int* row_of, int first_edge, int first_factor_edge) const {
    for (int j = starts[begin] + team.rank(); j < starts[end]; j += team.size()) {
      const T seed = adjoint[first_slot + row_of[j]];
      adjoint[first_edge + j] = math::times_or_zero(seed, factor<T>(j, value));
      if constexpr (!Linear) adjoint[first_factor_edge + j] = math::times_or_zero(seed, value[slots[j]]);
    }
  }

  template <class T, class Memory>
  WF_INLINE T factor(int j, Memory value) const {
    if constexpr (Linear) {
      return math::splat<T>(coefficients[j]);
    } else {
      return value[factor_slots[j]];
    }
  }
};

}  // namespace warpfrog::blocks
