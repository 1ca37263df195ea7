// A data matrix times a vector of slots.
#pragma once

#include "kernels/math/elementary.hpp"
#include "kernels/team.hpp"

namespace warpfrog::blocks {

// The matrix is stored in panels of `panel_rows` rows, each by columns. The last panel is filled with
// zeros, and has slots for all its rows. One thread keeps a whole panel's sums in registers.
struct DenseProduct {
  static constexpr int panel_rows = 8;

  const double* matrix;
  const double* offsets;
  const int* slots;
  int rows, columns;

  WF_INLINE const double* row_start(int row) const {
    return matrix + static_cast<i64>(row - row % panel_rows) * columns + row % panel_rows;
  }

  template <class T, class Memory>
  WF_TARGET void forward(Memory value, int first_slot) const {
    for (int row = 0; row < rows; row += panel_rows) {
      const double* entry = row_start(row);
      T sums[panel_rows];
      WF_UNROLL
      for (int r = 0; r < panel_rows; ++r) sums[r] = math::splat<T>(offsets[row + r]);
      for (int column = 0; column < columns; ++column, entry += panel_rows) {
        const T coefficient = value[slots[column]];
        WF_UNROLL
        for (int r = 0; r < panel_rows; ++r) sums[r] += entry[r] * coefficient;
      }
      WF_UNROLL
      for (int r = 0; r < panel_rows; ++r) value[first_slot + row + r] = sums[r];
    }
  }

  template <class T, class Memory>
  WF_TARGET void backward(Memory adjoint, int first_slot) const {
    for (int row = (rows - 1) / panel_rows * panel_rows; row >= 0; row -= panel_rows) {
      const double* entry = row_start(row);
      T seeds[panel_rows];
      WF_UNROLL
      for (int r = 0; r < panel_rows; ++r) seeds[r] = row + r < rows ? adjoint[first_slot + row + r] : T{};
      for (int column = 0; column < columns; ++column, entry += panel_rows) {
        T total = adjoint[slots[column]];
        WF_UNROLL
        for (int r = 0; r < panel_rows; ++r) total += entry[r] * seeds[r];
        adjoint[slots[column]] = total;
      }
    }
  }

  template <class T, class Team, class Memory>
  WF_TARGET void forward(const Team& team, Memory value, int first_slot) const {
    for_each(team, rows, [&](int row) {
      const double* entry = row_start(row);
      T total = math::splat<T>(offsets[row]);
      for (int column = 0; column < columns; ++column, entry += panel_rows)
        total += *entry * value[slots[column]];
      value[first_slot + row] = total;
    });
  }

  template <class T, class Team, class Memory>
  WF_TARGET void backward(const Team& team, Memory adjoint, int first_slot) const {
    for (int column = 0; column < columns; ++column) {
      const int offset = column * panel_rows;
      T share{};
      for_each(team, rows, [&](int row) { share += row_start(row)[offset] * adjoint[first_slot + row]; });
      const T total = team.sum(share);
      if (team.rank() == 0) adjoint[slots[column]] += total;
    }
  }
};

}  // namespace warpfrog::blocks
