// Moves a chain's integers between its model's memory and the rows of a launch.
#pragma once

#include "kernels/samplers/launch.hpp"
#include "kernels/team.hpp"

namespace warpfrog {

// `integer(i)` gives the double that holds the chain's integer i.
template <class Team, class Integer>
WF_INLINE void load_integers(const Team& team, const Launch& launch, int chain, Integer integer) {
  const int* row = launch.integers.present + i64{chain} * launch.integers.count;
  for_each(team, launch.integers.count, [&](int i) { integer(i) = row[i]; });
}

template <class Team, class Integer>
WF_INLINE void store_integers(const Team& team, const Launch& launch, int* rows, i64 index, Integer integer) {
  int* row = rows + index * launch.integers.count;
  for_each(team, launch.integers.count, [&](int i) { row[i] = static_cast<int>(integer(i)); });
}

// Call this after a sweep and the density that follows it. The integers are then final for this draw.
template <class Team, class Integer>
WF_INLINE void record_integers(const Team& team, const Launch& launch, int chain, int transitions,
                               double log_marginal, Integer integer) {
  store_integers(team, launch, launch.integers.present, chain, integer);
  if (launch.draws == 0 || (transitions + 1) % launch.thin != 0) return;
  const i64 draw = i64{transitions / launch.thin} * launch.chains + chain;
  if (launch.integers.draws != nullptr) store_integers(team, launch, launch.integers.draws, draw, integer);
  if (launch.integers.log_marginals != nullptr && team.rank() == 0)
    launch.integers.log_marginals[draw] = log_marginal;
}

}  // namespace warpfrog
