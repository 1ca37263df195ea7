// Tasks that reduce a window of warm-up draws to the few numbers that the host needs. Sums run in the order
// of the chains, in blocks of a fixed size, so they do not depend on the number of threads.
#pragma once

#include "kernels/math/elementary.hpp"
#include "kernels/samplers/launch.hpp"
#include "kernels/team.hpp"

namespace warpfrog {

struct WindowView {
  const double* positions;  // [draw][chain][dimension]
  const double* gradients;  // [draw][chain][dimension], or null
  const DrawStats* stats;   // [draw][chain]
  i64 chains;
  int dimension;
  int draws;

  // The log density follows the coordinates, as column `dimension`.
  WF_INLINE double at(int draw, i64 chain, int column) const {
    const i64 row = draw * chains + chain;
    return column < dimension ? positions[row * dimension + column] : stats[row].log_density;
  }

  // Returns a quarter of the farthest that a chain has been from its last draw, along one coordinate.
  WF_INLINE double probe_length(i64 chain, int i) const {
    const double now = at(draws - 1, chain, i);
    double farthest = 1e-8 * (1 + math::abs(now));
    for (int draw = 0; draw < draws; ++draw)
      farthest = math::fmax(farthest, math::abs(at(draw, chain, i) - now));
    return farthest / 4;
  }
};

// Finds a chain's mean log density, and the log volume of the region that it explores. An item is a chain.
// The volume uses that, in a normal mode, a gradient's mean square is the inverse of the variance. Without
// gradients the log volume is zero.
struct MeasureChain {
  WindowView window;
  double* results;  // [chain][2]

  template <class Team>
  WF_INLINE void operator()(const Team& team, i64 chain) const {
    double share = 0;
    for_each(team, window.gradients != nullptr ? window.dimension : 0, [&](int i) {
      double square = 0;
      for (int draw = 0; draw < window.draws; ++draw) {
        const double gradient = window.gradients[(draw * window.chains + chain) * window.dimension + i];
        square += gradient * gradient;
      }
      share -= math::log(square < 1e-100 ? 1e-100 : square / window.draws) / 2;
    });
    const double log_volume = team.sum(share);
    if (team.rank() != 0) return;
    double log_density = 0;
    for (int draw = 0; draw < window.draws; ++draw)
      log_density += window.at(draw, chain, window.dimension) / window.draws;
    results[2 * chain] = log_density;
    results[2 * chain + 1] = log_volume;
  }
};

// Copies a chain's last draw, shifted to one `side` along a coordinate. An item is a chain.
struct PlaceProbe {
  WindowView window;
  int coordinate;
  double side;
  double* points;  // [chain][width]; the integers in each row are left unchanged
  int width;

  template <class Team>
  WF_INLINE void operator()(const Team& team, i64 chain) const {
    for_each(team, window.dimension, [&](int i) {
      const double shift = i == coordinate ? side * window.probe_length(chain, i) : 0;
      points[chain * width + i] = window.at(window.draws - 1, chain, i) + shift;
    });
  }
};

// Adds to a chain's log volume the log length that probes along one coordinate imply. An item is a chain.
struct AddProbes {
  WindowView window;
  int coordinate;
  const double* log_densities;  // [middle, left, right][chain]
  double* results;              // as in MeasureChain

  template <class Team>
  WF_INLINE void operator()(const Team& team, i64 chain) const {
    if (team.rank() != 0) return;
    const double middle = log_densities[chain], left = log_densities[window.chains + chain],
                 right = log_densities[2 * window.chains + chain];
    const double slope = (right - left) / 2, stiffness = slope * slope + math::abs(left + right - 2 * middle);
    // Beside a hard boundary, or where the density is flat, the chain's own range is used instead.
    const bool is_curved = stiffness > 1e-300 && stiffness < math::infinity();
    const double lengths = is_curved ? 1 / math::sqrt(stiffness) : 4;
    results[2 * chain + 1] += math::log(lengths * window.probe_length(chain, coordinate));
  }
};

// Sums over chains for one column. The window's first value is subtracted from all, to keep their digits.
struct ColumnSums {
  static constexpr int count = 6;

  // These are summed over the two halves of each chain.
  double half_means;
  double squared_half_means;
  double half_mean_squares;
  // These are summed over all draws but the first.
  double values;
  double squares;
  double squared_jumps;  // from the draw before
};

// Computes the ColumnSums of each block of chains. An item is a tile of columns in one block.
struct SumColumns {
  static constexpr int block = 64;
  static constexpr int tile = 32;

  WindowView window;
  ColumnSums* sums;  // [block][column]

  WF_INLINE int columns() const { return window.dimension + 1; }
  WF_INLINE int tiles() const { return (columns() + tile - 1) / tile; }

  template <class Team>
  WF_INLINE void operator()(const Team& team, i64 item) const {
    const i64 first_chain = item / tiles() * block;
    const i64 end_chain = first_chain + block < window.chains ? first_chain + block : window.chains;
    for_each(team, tile, [&](int k) {
      const int column = static_cast<int>(item % tiles()) * tile + k;
      if (column >= columns()) return;
      ColumnSums own{};
      for (i64 chain = first_chain; chain < end_chain; ++chain) add_chain(chain, column, own);
      sums[item / tiles() * columns() + column] = own;
    });
  }

  WF_INLINE void add_chain(i64 chain, int column, ColumnSums& own) const {
    const double origin = window.at(0, 0, column);
    const int half = window.draws / 2;
    double early = 0, late = 0, half_squares = 0, last = 0;
    for (int draw = 0; draw < window.draws; ++draw) {
      const double value = window.at(draw, chain, column) - origin;
      if (draw >= window.draws % 2) {
        (draw < window.draws - half ? early : late) += value;
        half_squares += value * value;
      }
      if (draw > 0) {
        own.values += value;
        own.squares += value * value;
        own.squared_jumps += (value - last) * (value - last);
      }
      last = value;
    }
    own.half_means += (early + late) / half;
    own.squared_half_means += (early * early + late * late) / half / half;
    own.half_mean_squares += half_squares / half;
  }
};

// Adds up the rows of a matrix, in order. An item is a tile of columns.
struct AddRows {
  static constexpr int tile = 32;

  const double* matrix;
  i64 rows;
  i64 columns;
  double* totals;

  template <class Team>
  WF_INLINE void operator()(const Team& team, i64 item) const {
    for_each(team, tile, [&](int k) {
      const i64 column = item * tile + k;
      if (column >= columns) return;
      double total = 0;
      for (i64 row = 0; row < rows; ++row) total += matrix[row * columns + column];
      totals[column] = total;
    });
  }
};

}  // namespace warpfrog
