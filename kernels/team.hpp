// A team is the set of threads that share one chain's vector work.
#pragma once

#include "kernels/portable.hpp"

namespace warpfrog {

// The team of one. Every other team has these members, and all of its threads call `sum` and `sync`
// together.
struct Solo {
  WF_INLINE int rank() const { return 0; }
  WF_INLINE int size() const { return 1; }

  // Every thread gets the same total, added in a fixed order. It does not order memory.
  template <class T>
  WF_INLINE T sum(T share) const {
    return share;
  }

  // Writes made before this are seen by the whole team after it.
  WF_INLINE void sync() const {}
};

// Each index goes to one thread, and to the same one in every loop of the same team.
template <class Team, class Body>
WF_INLINE void for_each(const Team& team, int count, Body body) {
  WF_NO_UNROLL
  for (int i = team.rank(); i < count; i += team.size()) body(i);
}

}  // namespace warpfrog
