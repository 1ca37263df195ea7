#pragma once

#include "kernels/solvers/tiles.hpp"

namespace warpfrog::solvers {

// `sizes` holds the order. The arguments and the results are packed triangles, and the scratch holds the
// inverse of the factor's diagonal. The last result is NaN unless the matrix is positive definite.
struct Cholesky {
  template <class T, class Team, class Span>
  static WF_TARGET void forward(const Team& team, const int* sizes, Span arguments, Span results,
                                Span scratch) {
    constexpr int width = tile_size<T, Team>;
    const Range all{0, sizes[0]};
    const auto factor = lower_triangle(results);
    for (int index = 0; index < all.tiles(width); ++index) {
      const Range panel = all.tile(index, width);
      multiply<T, width, Part::lower>(
          team, {panel.begin, all.end}, panel, {0, panel.begin}, factor, transposed(factor),
          [=](int i, int j, T sum) { factor(i, j) = arguments[packed(i, j)] - sum; });
      team.sync();
      for (int j = panel.begin; j < panel.end; ++j) {
        const auto reduced = [&](int i) {
          return factor(i, j) - inner_product<T>({panel.begin, j}, factor, transposed(factor), i, j);
        };
        const T pivot = reduced(j);
        const T root = math::sqrt(math::select(pivot > 0.0, pivot, math::splat<T>(math::not_a_number())));
        const T scale = 1.0 / root;
        for_each_in(team, {j + 1, all.end}, [&](int i) { factor(i, j) = reduced(i) * scale; });
        team.sync();
        if (team.rank() != 0) continue;
        factor(j, j) = root;
        scratch[j] = scale;
      }
    }
  }

  // With G twice the symmetric adjoint of the matrix, the factor's adjoint is the lower triangle of G L. That
  // gives G from the last column to the first, as in Takahashi's recurrence for an inverse.
  template <class T, class Team, class Span>
  static WF_TARGET void backward(const Team& team, const int* sizes, Span /*arguments*/, Span results,
                                 Span scratch, Span result_adjoints, Span argument_adjoints) {
    constexpr int width = tile_size<T, Team>;
    const Range all{0, sizes[0]};
    const auto factor = lower_triangle(results), g = lower_triangle(argument_adjoints);
    const auto whole_g = symmetric(argument_adjoints);
    const auto start = [=](int i, int j, T sum) { g(i, j) = result_adjoints[packed(i, j)] - sum; };
    for (int index = all.tiles(width) - 1; index >= 0; --index) {
      const Range panel = all.tile(index, width), below{panel.end, all.end};
      const auto finish = [&](auto matrix, int i, int j) {
        g(i, j) = (g(i, j) - inner_product<T>({j + 1, panel.end}, matrix, factor, i, j)) * scratch[j];
      };
      for_each(team, below.tiles(width), [&](int row_tile) {
        Tile<T, width> tile{below.tile(row_tile, width), panel};
        tile.add_product({below.begin, tile.rows.begin}, g, factor);
        tile.add_product(tile.rows, whole_g, factor);
        tile.add_product({tile.rows.end, all.end}, transposed(g), factor);
        tile.each(start);
        for (int j = panel.end - 1; j >= panel.begin; --j) {
          for (int i = tile.rows.begin; i < tile.rows.end; ++i) finish(g, i, j);
        }
      });
      team.sync();
      if (team.rank() == 0) {
        multiply<T, width, Part::lower>(Solo{}, panel, panel, below, transposed(g), factor, start);
        for (int j = panel.end - 1; j >= panel.begin; --j) {
          for (int i = panel.end - 1; i >= j; --i) finish(whole_g, i, j);
        }
      }
      team.sync();
    }
    for_each(team, all.end, [&](int i) { g(i, i) *= 0.5; });
  }
};

}  // namespace warpfrog::solvers
