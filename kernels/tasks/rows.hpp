// Tasks that move draws within a device's memory.
#pragma once

#include "kernels/samplers/launch.hpp"
#include "kernels/team.hpp"

namespace warpfrog {

// A view of some rows of each draw, in an array indexed [draw][row][stride].
template <class T>
struct RowsOf {
  T* array;
  i64 stride;
  i64 rows_per_draw;
  const int* chosen;  // the indexes of the rows, or null for the first rows

  WF_INLINE T* at(i64 draw, i64 k) const {
    return array + (draw * rows_per_draw + (chosen != nullptr ? chosen[k] : k)) * stride;
  }
};

// An item is one of `rows` rows of one draw. No row may be both read and written.
template <class From, class To = From>
struct CopyRows {
  RowsOf<const From> from;
  RowsOf<To> to;
  i64 rows;
  int width;

  template <class Team>
  WF_INLINE void operator()(const Team& team, i64 item) const {
    const From* source = from.at(item / rows, item % rows);
    To* target = to.at(item / rows, item % rows);
    for_each(team, width, [&](int i) { target[i] = source[i]; });
  }
};

// Returns the random stream of a draw's generated quantities. It is below 2^53 for the most chains and draws
// that a run may have.
WF_INLINE u64 stream_of(u64 chain, u64 draw) { return ((draw + 1) << 21) + chain; }

// Fills in the inputs of a graph of outputs: a point, the seed and the stream. An item is one draw. Items
// count through each chain in turn, starting at `first`.
struct FillOutputInputs {
  const double* positions;  // [draw][chain][dimension]
  const int* integers;
  i64 chains;
  i64 draws;
  int dimension;
  int integer_count;
  u32 seed;
  i64 first;
  double* inputs;

  template <class Team>
  WF_INLINE void operator()(const Team& team, i64 item) const {
    const i64 chain = (first + item) / draws, draw = (first + item) % draws, row = draw * chains + chain;
    const int width = dimension + integer_count;
    double* own = inputs + item * (width + 2);
    for_each(team, width, [&](int i) {
      own[i] = i < dimension ? positions[row * dimension + i] : integers[row * integer_count + i - dimension];
    });
    if (team.rank() != 0) return;
    own[width] = seed;
    own[width + 1] = static_cast<double>(stream_of(chain, draw));
  }
};

// Replaces points by their images under a map. `columns` is [dimension + 1][count], and ends with the log
// Jacobians, which leave the log densities of `stats` if it is given. An item is one point.
struct StoreMappedPoints {
  const double* columns;
  i64 count;
  int dimension;
  double* points;
  DrawStats* stats;

  template <class Team>
  WF_INLINE void operator()(const Team& team, i64 item) const {
    for_each(team, dimension, [&](int i) { points[item * dimension + i] = columns[i * count + item]; });
    if (team.rank() == 0 && stats != nullptr) stats[item].log_density -= columns[dimension * count + item];
  }
};

// Counts the chains that diverged at each draw. An item is one draw of all chains.
struct CountDivergences {
  const DrawStats* stats;
  int chains;
  double* counts;

  template <class Team>
  WF_INLINE void operator()(const Team& team, i64 draw) const {
    double share = 0;
    for_each(team, chains, [&](int chain) { share += stats[draw * chains + chain].diverged != 0; });
    const double count = team.sum(share);
    if (team.rank() == 0) counts[draw] = count;
  }
};

}  // namespace warpfrog
