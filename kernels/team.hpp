// A team is the set of threads that share one chain's vector work.
#pragma once

#include "kernels/portable.hpp"

namespace warpfrog {

// A team of one thread. Every other team has the same members, and all of its threads must call `sum` and
// `sync` together.
struct Solo {
  WF_INLINE int rank() const { return 0; }
  WF_INLINE int size() const { return 1; }

  // Gives every thread the same total, added in a fixed order. It is not a memory barrier.
  template <class T>
  WF_INLINE T sum(T share) const {
    return share;
  }

  // Makes earlier writes visible to the whole team.
  WF_INLINE void sync() const {}
};

// Calls `body(i)` for each index below `count`. A given index goes to the same thread in every loop of a
// team, so successive loops over the same elements need no `sync`.
template <class Team, class Body>
WF_INLINE void for_each(const Team& team, int count, Body body) {
  WF_NO_UNROLL
  for (int i = team.rank(); i < count; i += team.size()) body(i);
}

// Like `for_each`, but a GPU's team may pass several indexes at once (kernels/cuda/batch.hpp). So the body
// takes an `auto` index, reads with `load_at`, and writes with `store_at` after its last read. `Loads` is the
// number of vectors that it reads.
template <int Loads = 3, class Team, class Body>
WF_INLINE void for_each_batch(const Team& team, int count, Body body) {
  if constexpr (requires { Team::takes_batches; }) {
    team.template in_batches<Loads>(count, body);
  } else {
    for_each(team, count, body);
  }
}

template <class Vector>
WF_INLINE auto load_at(const Vector& vector, int i) {
  return +vector[i];  // The plus turns a proxy into its number.
}

template <class Vector, class Value>
WF_INLINE void store_at(const Vector& vector, int i, Value value) {
  vector[i] = value;
}

template <class Team, class From, class To>
WF_INLINE void copy_numbers(const Team& team, int count, From from, To to) {
  for_each_batch(team, count, [&](auto i) { store_at(to, i, load_at(from, i)); });
}

// Replaces each thread's shares by the team's totals. On a GPU this takes about as long as one `sum`.
template <class Team, class T, int Count>
WF_INLINE void sum_each(const Team& team, T (&shares)[Count]) {
  if constexpr (requires { Team::takes_batches; }) {
    team.sum_each(shares);
  } else {
    WF_UNROLL
    for (T& share : shares) share = team.sum(share);
  }
}

}  // namespace warpfrog
