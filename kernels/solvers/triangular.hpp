// Triangular systems with several right-hand sides.
#pragma once

#include "kernels/solvers/tiles.hpp"

namespace warpfrog::solvers {

// Solves lower * x = b in place, where `scale(i)` is the inverse of the diagonal. Each column stays with one
// thread, the same in every call, so a chain of solves needs no sync.
template <class T, int Size, class Team, class Lower, class Scale, class X>
WF_TARGET void solve_lower(const Team& team, int size, int columns, Lower lower, Scale scale, X x) {
  const Range all_rows{0, size}, all_columns{0, columns};
  for_each(team, all_columns.tiles(Size), [&](int column_tile) {
    for (int row_tile = 0; row_tile < all_rows.tiles(Size); ++row_tile) {
      Tile<T, Size> tile{all_rows.tile(row_tile, Size), all_columns.tile(column_tile, Size)};
      tile.add_product({0, tile.rows.begin}, lower, x);
      tile.each([&](int i, int j, T sum) { x(i, j) -= sum; });
      for (int i = tile.rows.begin; i < tile.rows.end; ++i) {
        for (int j = tile.columns.begin; j < tile.columns.end; ++j)
          x(i, j) = (x(i, j) - inner_product<T>({tile.rows.begin, i}, lower, x, i, j)) * scale(i);
      }
    }
  });
}

// An upper triangle is a lower one read backwards.
template <class T, int Size, class Team, class Upper, class Scale, class X>
WF_TARGET void solve_upper(const Team& team, int size, int columns, Upper upper, Scale scale, X x) {
  const int last = size - 1;
  solve_lower<T, Size>(
      team, size, columns, [=](int i, int j) -> T { return upper(last - i, last - j); },
      [=](int i) { return scale(last - i); }, [=](int i, int j) -> T& { return x(last - i, j); });
}

// sizes: the rows and columns of B. Arguments: a packed L, then B. Results: X, where L X = B, or L' X = B if
// Transposed. Scratch: the inverse of L's diagonal.
template <bool Transposed>
struct TriangularSolve {
  template <class T, class Team, class Span>
  static WF_TARGET void forward(const Team& team, const int* sizes, Span arguments, Span results,
                                Span scratch) {
    const int size = sizes[0], first_of_b = packed(size, 0);
    for_each(team, size, [&](int i) { scratch[i] = 1.0 / arguments[packed(i, i)]; });
    for_each(team, size * sizes[1], [&](int k) { results[k] = arguments[first_of_b + k]; });
    team.sync();
    solve<T, Transposed>(team, sizes, arguments, scratch, results);
  }

  template <class T, class Team, class Span>
  static WF_TARGET void backward(const Team& team, const int* sizes, Span arguments, Span results,
                                 Span scratch, Span result_adjoints, Span argument_adjoints) {
    const int size = sizes[0], first_of_b = packed(size, 0);
    solve<T, !Transposed>(team, sizes, arguments, scratch, result_adjoints);
    team.sync();
    for_each(team, size * sizes[1], [&](int k) { argument_adjoints[first_of_b + k] = result_adjoints[k]; });
    multiply<T, tile_size<T, Team>, Part::lower>(
        team, {0, size}, {0, size}, {0, sizes[1]}, by_columns(Transposed ? results : result_adjoints, size),
        transposed(by_columns(Transposed ? result_adjoints : results, size)),
        [=](int i, int j, T sum) { argument_adjoints[packed(i, j)] = -sum; });
  }

  template <class T, bool ByTranspose, class Team, class Span>
  static WF_TARGET void solve(const Team& team, const int* sizes, Span factor, Span scales, Span x) {
    constexpr int tile = tile_size<T, Team>;
    const auto lower = lower_triangle(factor);
    const auto scale = [=](int i) -> T { return scales[i]; };
    if constexpr (ByTranspose) {
      solve_upper<T, tile>(team, sizes[0], sizes[1], transposed(lower), scale, by_columns(x, sizes[0]));
    } else {
      solve_lower<T, tile>(team, sizes[0], sizes[1], lower, scale, by_columns(x, sizes[0]));
    }
  }
};

}  // namespace warpfrog::solvers
