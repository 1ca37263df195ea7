// The matrix product that every factorisation here is built from. A matrix is a function of a row and a
// column, which lets one routine serve packed, transposed and reversed storage.
#pragma once

#include "kernels/math/elementary.hpp"
#include "kernels/team.hpp"

namespace warpfrog::solvers {

// A lone thread keeps a square tile of sums in registers, of which AVX2 has 16. A team needs small jobs.
template <class T, class Team>
constexpr int tile_size = 1;
template <class T>
constexpr int tile_size<T, Solo> = sizeof(T) == 32 ? 3 : 4;

WF_INLINE int smaller(int a, int b) { return a < b ? a : b; }

struct Range {
  int begin, end;

  WF_INLINE int tiles(int size) const { return (end - begin + size - 1) / size; }
  WF_INLINE Range tile(int index, int size) const {
    return {begin + index * size, smaller(begin + (index + 1) * size, end)};
  }
};

// A lower triangle is packed row by row.
WF_INLINE int packed(int row, int column) {
  return static_cast<int>(static_cast<u32>(row) * static_cast<u32>(row + 1) / 2) + column;
}

template <class Span>
WF_INLINE auto lower_triangle(Span x) {
  return [x](int i, int j) -> decltype(auto) { return x[packed(i, j)]; };
}

template <class Span>
WF_INLINE auto symmetric(Span x) {
  return [x](int i, int j) -> decltype(auto) { return x[i < j ? packed(j, i) : packed(i, j)]; };
}

template <class Span>
WF_INLINE auto by_columns(Span x, int rows) {
  return [x, rows](int i, int j) -> decltype(auto) { return x[i + j * rows]; };
}

template <class Matrix>
WF_INLINE auto transposed(Matrix matrix) {
  return [matrix](int i, int j) -> decltype(auto) { return matrix(j, i); };
}

// Sums of products for at most Height rows and Width columns.
template <class T, int Height, int Width = Height>
struct Tile {
  Range rows, columns;
  T sums[Height][Width] = {};

  // A tile at an edge repeats its last row or column, so that there is one inner loop.
  template <class A, class B>
  WF_INLINE void add_product(Range inner, A a, B b) {
    WF_NO_UNROLL
    for (int k = inner.begin; k < inner.end; ++k) {
      T right[Width];
      WF_UNROLL
      for (int j = 0; j < Width; ++j) right[j] = b(k, smaller(columns.begin + j, columns.end - 1));
      WF_UNROLL
      for (int i = 0; i < Height; ++i) {
        const T left = a(smaller(rows.begin + i, rows.end - 1), k);
        WF_UNROLL
        for (int j = 0; j < Width; ++j) sums[i][j] += left * right[j];
      }
    }
  }

  template <class Store>
  WF_INLINE void each(Store store) const {
    WF_UNROLL
    for (int i = 0; i < Height; ++i) {
      WF_UNROLL
      for (int j = 0; j < Width; ++j) {
        if (rows.begin + i < rows.end && columns.begin + j < columns.end)
          store(rows.begin + i, columns.begin + j, sums[i][j]);
      }
    }
  }
};

enum class Part { whole, lower };

// Calls store(i, j, sum) with each entry of a * b in `rows` and `columns`, summed over `inner`.
template <class T, int Size, Part Wanted = Part::whole, class Team, class A, class B, class Store>
WF_TARGET void multiply(const Team& team, Range rows, Range columns, Range inner, A a, B b, Store store) {
  const int row_tiles = rows.tiles(Size);
  for_each(team, row_tiles * columns.tiles(Size), [&](int index) {
    Tile<T, Size> tile{rows.tile(index % row_tiles, Size), columns.tile(index / row_tiles, Size)};
    if (Wanted == Part::lower && tile.rows.end <= tile.columns.begin) return;
    tile.add_product(inner, a, b);
    tile.each([&](int i, int j, T sum) {
      if (Wanted == Part::whole || i >= j) store(i, j, sum);
    });
  });
}

// In a team, each entry of the product goes to the thread that `for_each` gives it to.
template <class T, class Team, class A, class Span>
WF_TARGET void multiply_vector(const Team& team, int rows, int columns, A a, Span x, Span product) {
  constexpr int height = tile_size < T, Team >> 1 ? 8 : 1;
  const Range all{0, rows};
  for_each(team, all.tiles(height), [&](int index) {
    Tile<T, height, 1> tile{all.tile(index, height), {0, 1}};
    tile.add_product({0, columns}, a, by_columns(x, columns));
    tile.each([&](int i, int, T sum) { product[i] = sum; });
  });
}

template <class Team, class Body>
WF_INLINE void for_each_in(const Team& team, Range range, Body body) {
  for_each(team, range.end - range.begin, [&](int i) { body(range.begin + i); });
}

// One entry of a * b, summed over `inner`.
template <class T, class A, class B>
WF_INLINE T inner_product(Range inner, A a, B b, int i, int j) {
  T sum{};
  WF_NO_UNROLL
  for (int k = inner.begin; k < inner.end; ++k) sum += a(i, k) * b(k, j);
  return sum;
}

}  // namespace warpfrog::solvers
