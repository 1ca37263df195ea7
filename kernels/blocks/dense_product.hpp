// A data matrix times a vector of slots.
#pragma once

#include "kernels/math/elementary.hpp"
#include "kernels/team.hpp"

namespace warpfrog::blocks {

constexpr int panel_rows = 8;

// Prefetches well ahead of `entry`, since a CPU's own prefetcher stops while a tile's rows are computed.
WF_INLINE void prefetch_beyond([[maybe_unused]] const void* entry) {
#ifndef __CUDACC__
  constexpr int bytes = 20 << 10;
  __builtin_prefetch(static_cast<const char*>(entry) + bytes, 0, 2);
#endif
}

// The matrix is stored in panels of `panel_rows` rows, each by columns. The last panel is filled with
// zeros, and has slots for all its rows. One thread keeps a whole panel's sums in registers. Slots hold a T,
// and the products are computed as a Number.
template <class T, class Number, class Entry>
struct DenseProduct {
  const Entry* matrix;
  const double* offsets;
  const int* slots;
  int rows, columns;

  // `begin` must be the first row of a panel.
  WF_INLINE DenseProduct rows_between(int begin, int end) const {
    return {row_start(begin), offsets + begin, slots, end - begin, columns};
  }

  WF_INLINE const Entry* row_start(int row) const {
    return matrix + static_cast<i64>(row - row % panel_rows) * columns + row % panel_rows;
  }

  template <class Memory>
  WF_TARGET void forward(Memory value, int first_slot) const {
    for (int row = 0; row < rows; row += panel_rows) forward_panel(value, first_slot, row);
  }

  template <class Memory>
  WF_INLINE void forward_panel(Memory value, int first_slot, int row) const {
    const Entry* entry = row_start(row);
    Number sums[panel_rows];
    WF_UNROLL
    for (int r = 0; r < panel_rows; ++r) sums[r] = math::splat<Number>(offsets[row + r]);
    for (int column = 0; column < columns; ++column, entry += panel_rows) {
      prefetch_beyond(entry);
      const Number coefficient = value[slots[column]];
      WF_UNROLL
      for (int r = 0; r < panel_rows; ++r) sums[r] += entry[r] * coefficient;
    }
    WF_UNROLL
    for (int r = 0; r < panel_rows; ++r) value[first_slot + row + r] = T(sums[r]);
  }

  template <class Memory>
  WF_TARGET void backward(Memory adjoint, int first_slot) const {
    for (int row = (rows - 1) / panel_rows * panel_rows; row >= 0; row -= panel_rows) {
      const Entry* entry = row_start(row);
      Number seeds[panel_rows];
      WF_UNROLL
      for (int r = 0; r < panel_rows; ++r) seeds[r] = row + r < rows ? adjoint[first_slot + row + r] : T{};
      for (int column = 0; column < columns; ++column, entry += panel_rows) {
        Number total = adjoint[slots[column]];
        WF_UNROLL
        for (int r = 0; r < panel_rows; ++r) total += entry[r] * seeds[r];
        adjoint[slots[column]] = T(total);
      }
    }
  }

  // Neighbouring threads take neighbouring rows, so that their loads of the matrix coalesce.
  template <class Team, class Memory>
  WF_TARGET void forward(const Team& team, Memory value, int first_slot) const {
    int row = 0;
    WF_NO_UNROLL
    for (; row + 4 * team.size() <= rows; row += 4 * team.size())
      forward_rows<4>(value, first_slot, row + team.rank(), team.size());
    for_each(team, rows - row, [&](int rest) { forward_rows<1>(value, first_slot, row + rest, 0); });
  }

  // Computes `Count` rows that are `stride` apart. They share each load of a coefficient, and their loads of
  // the matrix are in flight together.
  template <int Count, class Memory>
  WF_INLINE void forward_rows(Memory value, int first_slot, int row, int stride) const {
    const Entry* entries[Count];
    Number sums[Count];
    WF_UNROLL
    for (int r = 0; r < Count; ++r) {
      entries[r] = row_start(row + r * stride);
      sums[r] = math::splat<Number>(offsets[row + r * stride]);
    }
    for (int column = 0; column < columns; ++column) {
      const Number coefficient = value[slots[column]];
      WF_UNROLL
      for (int r = 0; r < Count; ++r) sums[r] += entries[r][i64{column} * panel_rows] * coefficient;
    }
    WF_UNROLL
    for (int r = 0; r < Count; ++r) value[first_slot + row + r * stride] = T(sums[r]);
  }

  template <class Team, class Memory>
  WF_TARGET void backward(const Team& team, Memory adjoint, int first_slot) const {
    int column = 0;
    WF_NO_UNROLL
    for (; column + 8 <= columns; column += 8) backward_columns<8>(team, adjoint, first_slot, column);
    WF_NO_UNROLL
    for (; column < columns; ++column) backward_columns<1>(team, adjoint, first_slot, column);
  }

  // Several columns share each pass over the rows' adjoints. The loop stores nothing, so a GPU's compiler can
  // unroll it and overlap the loads of several rows.
  template <int Count, class Team, class Memory>
  WF_INLINE void backward_columns(const Team& team, Memory adjoint, int first_slot, int first_column) const {
    Number shares[Count] = {};
    WF_UNROLL_BY(Count > 1 ? 2 : 4)
    for (int row = team.rank(); row < rows; row += team.size()) {
      const Entry* entry = row_start(row) + static_cast<i64>(first_column) * panel_rows;
      const Number seed = adjoint[first_slot + row];
      WF_UNROLL
      for (int k = 0; k < Count; ++k, entry += panel_rows) shares[k] += *entry * seed;
    }
    sum_each(team, shares);
    if (team.rank() != 0) return;
    WF_UNROLL
    for (int k = 0; k < Count; ++k) adjoint[slots[first_column + k]] += T(shares[k]);
  }
};

}  // namespace warpfrog::blocks
