// Gaussian elimination with partial pivoting, in which each lane swaps its own rows.
#pragma once

#include "kernels/solvers/triangular.hpp"

namespace warpfrog::solvers {

// P A = L U. The caller fills `entries` with A. They become L below the diagonal, U above it, and the inverse
// of U's diagonal on it. Step k swaps rows k and pivots[k]. A singular matrix gives entries that are not
// finite.
template <class T, int Size, class Span>
struct Lu {
  int size;
  Span entries, pivots;

  WF_INLINE T& operator()(int i, int j) const { return entries[i + j * size]; }

  // Factors in Crout's order, so that nearly all the work is in long products.
  template <class Team>
  WF_TARGET void factor(const Team& team) const {
    const Lu a = *this;
    const auto subtract = [a](int i, int j, T sum) { a(i, j) -= sum; };
    const Range all{0, size};
    for (int index = 0; index < all.tiles(Size); ++index) {
      const Range panel = all.tile(index, Size), before{0, panel.begin}, after{panel.end, size};
      multiply<T, Size>(team, {panel.begin, size}, panel, before, a, a, subtract);
      team.sync();
      for (int k = panel.begin; k < panel.end; ++k) eliminate(team, k, panel.end);
      multiply<T, Size>(team, panel, after, before, a, a, subtract);
      for (int i = panel.begin + 1; i < panel.end; ++i)
        for_each_in(team, after, [&](int j) { a(i, j) -= inner_product<T>({panel.begin, i}, a, a, i, j); });
      team.sync();
    }
  }

  // Solves A x = b in place.
  template <class Team, class X>
  WF_TARGET void solve(const Team& team, int columns, X x) const {
    for (int k = 0; k < size; ++k) swap_rows(team, k, pivots[k], columns, x);
    solve_lower<T, Size>(team, size, columns, *this, unit_scale(), x);
    solve_upper<T, Size>(team, size, columns, *this, diagonal_scale(), x);
  }

  // Solves A' x = b in place.
  template <class Team, class X>
  WF_TARGET void solve_transposed(const Team& team, int columns, X x) const {
    solve_lower<T, Size>(team, size, columns, transposed(*this), diagonal_scale(), x);
    solve_upper<T, Size>(team, size, columns, transposed(*this), unit_scale(), x);
    for (int k = size - 1; k >= 0; --k) swap_rows(team, k, pivots[k], columns, x);
  }

  WF_INLINE static auto unit_scale() {
    return [](int) { return 1.0; };
  }
  WF_INLINE auto diagonal_scale() const {
    return [a = *this](int i) -> T { return a(i, i); };
  }

  template <class Team, class X>
  WF_TARGET void swap_rows(const Team& team, int k, T pivot, int columns, X x) const {
    if (!math::any(pivot != static_cast<double>(k))) return;
    for (int i = k + 1; i < size; ++i) {
      const auto chosen = pivot == static_cast<double>(i);
      if (!math::any(chosen)) continue;
      for_each(team, columns, [&](int j) {
        const T upper = x(k, j), lower = x(i, j);
        x(k, j) = math::select(chosen, lower, upper);
        x(i, j) = math::select(chosen, upper, lower);
      });
    }
  }

  template <class Team>
  WF_TARGET void eliminate(const Team& team, int k, int panel_end) const {
    const Lu a = *this;
    T largest = a(k, k), pivot = math::splat<T>(k);
    for (int i = k + 1; i < size; ++i) {
      const auto larger = math::abs(a(i, k)) > math::abs(largest);
      largest = math::select(larger, a(i, k), largest);
      pivot = math::select(larger, math::splat<T>(i), pivot);
    }
    team.sync();
    swap_rows(team, k, pivot, size, a);
    team.sync();
    const T scale = 1.0 / largest;
    for_each_in(team, {k + 1, size}, [&](int i) {
      a(i, k) *= scale;
      for (int j = k + 1; j < panel_end; ++j) a(i, j) -= a(i, k) * a(k, j);
    });
    if (team.rank() == 0) {
      a(k, k) = scale;
      pivots[k] = pivot;
    }
    team.sync();
  }
};

// Views the LU factors of a block's first argument, which take size * (size + 1) slots of its scratch.
template <class T, class Team, class Span>
WF_INLINE auto lu_in(int size, Span scratch) {
  return Lu<T, tile_size<T, Team>, Span>{size, scratch, scratch + size * size};
}

template <class T, class Team, class Span>
WF_TARGET auto factor_arguments(const Team& team, int size, Span arguments, Span scratch) {
  for_each(team, size * size, [&](int k) { scratch[k] = arguments[k]; });
  team.sync();
  const auto lu = lu_in<T, Team>(size, scratch);
  lu.factor(team);
  return lu;
}

// sizes: the rows and columns of B. Arguments: A, then B. Results: X, where A X = B.
struct Solve {
  template <class T, class Team, class Span>
  static WF_TARGET void forward(const Team& team, const int* sizes, Span arguments, Span results,
                                Span scratch) {
    const int size = sizes[0];
    for_each(team, size * sizes[1], [&](int k) { results[k] = arguments[size * size + k]; });
    factor_arguments<T>(team, size, arguments, scratch).solve(team, sizes[1], by_columns(results, size));
  }

  template <class T, class Team, class Span>
  static WF_TARGET void backward(const Team& team, const int* sizes, Span /*arguments*/, Span results,
                                 Span scratch, Span result_adjoints, Span argument_adjoints) {
    const int size = sizes[0];
    const auto adjoint_of_b = by_columns(result_adjoints, size);
    lu_in<T, Team>(size, scratch).solve_transposed(team, sizes[1], adjoint_of_b);
    team.sync();
    for_each(team, size * sizes[1], [&](int k) { argument_adjoints[size * size + k] = result_adjoints[k]; });
    multiply<T, tile_size<T, Team>>(team, {0, size}, {0, size}, {0, sizes[1]}, adjoint_of_b,
                                    transposed(by_columns(results, size)),
                                    [=](int i, int j, T sum) { argument_adjoints[i + j * size] = -sum; });
  }
};

// sizes: the order. Arguments: A. Result: log |det A|.
struct LogDeterminant {
  template <class T, class Team, class Span>
  static WF_TARGET void forward(const Team& team, const int* sizes, Span arguments, Span results,
                                Span scratch) {
    const auto lu = factor_arguments<T>(team, sizes[0], arguments, scratch);
    if (team.rank() != 0) return;
    T total{};
    // The entries after a pivot of zero are NaN, so a total of minus infinity is kept.
    for (int i = 0; i < lu.size; ++i)
      total = math::select(total == -math::infinity(), total, total - math::log(math::abs(lu(i, i))));
    results[0] = total;
  }

  template <class T, class Team, class Span>
  static WF_TARGET void backward(const Team& team, const int* sizes, Span /*arguments*/, Span /*results*/,
                                 Span scratch, Span result_adjoints, Span argument_adjoints) {
    const int size = sizes[0];
    for_each(team, size * size,
             [&](int k) { argument_adjoints[k] = k % (size + 1) == 0 ? result_adjoints[0] : T{}; });
    team.sync();
    lu_in<T, Team>(size, scratch).solve_transposed(team, size, by_columns(argument_adjoints, size));
  }
};

}  // namespace warpfrog::solvers
