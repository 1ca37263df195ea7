// Approximates a correlation matrix to within rounding by a few columns, if its entries are a smooth function
// of points. Harbrecht, Peters and Schneider (2012) show how fast pivoting converges.
#pragma once

#include "kernels/solvers/tiles.hpp"

namespace warpfrog::solvers {

template <class T>
using MaskOf = decltype(T{} < T{});

// Cholesky's method with the largest diagonal entry as each pivot, stopped where only rounding is left.
template <class T, class Span>
struct LowRankFactor {
  static constexpr double negligible = 4e-15;
  // If a pivot is still this large at half of `most_rank`, the search gives up.
  static constexpr double hopeless = 0.02;
  static constexpr int most_searchers = 32;

  int size, most_rank;
  Span memory;
  int rank = 0;

  // Each column has `most_rank` spare rows. An odd stride keeps the columns in different sets of a cache.
  WF_INLINE int stride() const { return (size + most_rank) | 1; }
  WF_INLINE int first_column() const { return 2 * most_searchers + most_rank + size; }
  WF_INLINE int slots() const { return first_column() + stride() * most_rank; }
  WF_INLINE auto columns() const { return by_columns(memory + first_column(), stride()); }

  // Returns the lanes of `is_wanted` that need at most `most_rank` columns. Those that need fewer than `rank`
  // get zeros for the rest.
  template <class Team, class Correlation>
  WF_TARGET MaskOf<T> find(const Team& team, Span points, Correlation correlation, MaskOf<T> is_wanted) {
    const Span pivot_row = memory + 2 * most_searchers, left = pivot_row + most_rank;
    for_each(team, size, [&](int i) { left[i] = math::splat<T>(1); });
    MaskOf<T> is_open = is_wanted;
    for (int k = 0;; ++k) {
      const Pivot pivot = largest(team, left);
      if (math::any(is_open && pivot.value <= negligible)) rank = k;
      if (k == most_rank / 2) is_wanted = is_wanted && (!is_open || pivot.value < hopeless);
      is_open = is_open && is_wanted && pivot.value > negligible;
      if (!math::any(is_open) || k == most_rank) return is_wanted && !is_open;
      for_each(team, k, [&](int j) {
        pivot_row[j] = math::gather(memory + (first_column() + j * stride()), pivot.row);
      });
      team.sync();
      const T centre = math::gather(points, pivot.row);
      const T scale = math::select(is_open, 1.0 / math::sqrt(pivot.value), T{});
      const Span column = memory + (first_column() + k * stride());
      multiply_vector<T>(team, size, k, columns(), pivot_row, column);
      for_each(team, size, [=](int i) {
        const T entry = (correlation(points[i], centre) - column[i]) * scale;
        column[i] = entry;
        left[i] -= entry * entry;
      });
    }
  }

 private:
  struct Pivot {
    T value{}, row{};

    WF_INLINE void take_if_larger(T other, T other_row) {
      row = math::select(other > value, other_row, row);
      value = math::select(other > value, other, value);
    }
  };

  template <class Team>
  WF_INLINE Pivot largest(const Team& team, Span numbers) const {
    const int searchers = smaller(team.size(), most_searchers);
    team.sync();
    for_each(team, searchers, [&](int first) {
      Pivot own;
      for (int i = first; i < size; i += searchers) own.take_if_larger(numbers[i], math::splat<T>(i));
      memory[2 * first] = own.value;
      memory[2 * first + 1] = own.row;
    });
    team.sync();
    Pivot best;
    for (int k = 0; k < searchers; ++k) best.take_if_larger(memory[2 * k], memory[2 * k + 1]);
    return best;
  }
};

}  // namespace warpfrog::solvers
