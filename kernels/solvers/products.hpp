// Products of matrices that both depend on parameters.
#pragma once

#include "kernels/solvers/tiles.hpp"

namespace warpfrog::solvers {

// sizes: the rows of A, the rows of B and the columns of B. Arguments: A, then B. Results: A B.
struct Product {
  template <class T, class Team, class Span>
  static WF_TARGET void forward(const Team& team, const int* sizes, Span arguments, Span results,
                                Span /*scratch*/) {
    const int rows = sizes[0], inner = sizes[1], columns = sizes[2];
    store<T>(team, rows, inner, columns, arguments, {1, rows}, arguments + rows * inner, {1, inner}, results);
  }

  template <class T, class Team, class Span>
  static WF_TARGET void backward(const Team& team, const int* sizes, Span arguments, Span /*results*/,
                                 Span /*scratch*/, Span result_adjoints, Span argument_adjoints) {
    const int rows = sizes[0], inner = sizes[1], columns = sizes[2], first_of_b = rows * inner;
    store<T>(team, rows, columns, inner, result_adjoints, {1, rows}, arguments + first_of_b, {inner, 1},
             argument_adjoints);
    store<T>(team, inner, rows, columns, arguments, {rows, 1}, result_adjoints, {1, rows},
             argument_adjoints + first_of_b);
  }

  struct Strides {
    int row, column;
  };

  // Using strides instead of `transposed` lets the three products share their code.
  template <class T, class Team, class Span>
  static WF_TARGET void store(const Team& team, int height, int depth, int width, Span a, Strides in_a,
                              Span b, Strides in_b, Span product) {
    multiply<T, tile_size<T, Team>>(
        team, {0, height}, {0, width}, {0, depth},
        [=](int i, int k) -> T { return a[i * in_a.row + k * in_a.column]; },
        [=](int k, int j) -> T { return b[k * in_b.row + j * in_b.column]; },
        [=](int i, int j, T sum) { product[i + j * height] = sum; });
  }
};

// sizes: the rows and columns of A. Arguments: A. Results: A' A, packed.
struct CrossProduct {
  template <class T, class Team, class Span>
  static WF_TARGET void forward(const Team& team, const int* sizes, Span arguments, Span results,
                                Span /*scratch*/) {
    const Range rows{0, sizes[0]}, columns{0, sizes[1]};
    const auto a = by_columns(arguments, rows.end);
    multiply<T, tile_size<T, Team>, Part::lower>(team, columns, columns, rows, transposed(a), a,
                                                 [=](int i, int j, T sum) { results[packed(i, j)] = sum; });
  }

  template <class T, class Team, class Span>
  static WF_TARGET void backward(const Team& team, const int* sizes, Span arguments, Span /*results*/,
                                 Span /*scratch*/, Span result_adjoints, Span argument_adjoints) {
    const Range rows{0, sizes[0]}, columns{0, sizes[1]};
    for_each(team, columns.end, [&](int i) { result_adjoints[packed(i, i)] *= 2.0; });
    team.sync();
    multiply<T, tile_size<T, Team>>(team, rows, columns, columns, by_columns(arguments, rows.end),
                                    symmetric(result_adjoints),
                                    [=](int i, int j, T sum) { argument_adjoints[i + j * rows.end] = sum; });
  }
};

}  // namespace warpfrog::solvers
