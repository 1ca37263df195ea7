// A chain's vectors. Their elements are packs: doubles on a GPU, where a team shares the dimensions, and SIMD
// vectors of consecutive dimensions on a CPU. The unused end of the last pack is always zero.
#pragma once

#include "kernels/math/elementary.hpp"
#include "kernels/team.hpp"

namespace warpfrog {

template <class Pack>
constexpr int pack_width = sizeof(Pack) / sizeof(double);

template <class Pack>
WF_INLINE int pack_count(int dimension) {
  return (dimension + pack_width<Pack> - 1) / pack_width<Pack>;
}

WF_INLINE double add_lanes(double pack) { return pack; }

#ifdef WF_LANES
WF_INLINE double add_lanes(math::Lanes pack) {
  using Pair = double __attribute__((vector_size(16)));
  Pair pairs[WF_LANES / 2];
  __builtin_memcpy(pairs, &pack, sizeof pack);
  WF_UNROLL
  for (int i = WF_LANES / 2 - 1; i > 0; --i) pairs[i / 2] += pairs[i];
  return pairs[0][0] + pairs[0][1];
}
#endif

// Adds up `share` over its lanes and over the team.
template <class Team, class Pack>
WF_INLINE double total(const Team& team, Pack share) {
  return team.sum(add_lanes(share));
}

// Sets `to` to `from + factor * along`. It may be one of the other two vectors.
template <class Team, class Vector>
WF_INLINE void add_multiple(const Team& team, int packs, Vector from, double factor, Vector along,
                            Vector to) {
  for_each_batch(team, packs, [&](auto i) {
    const auto start = load_at(from, i), direction = load_at(along, i);
    store_at(to, i, start + factor * direction);
  });
}

// Reads the pack or the batch `i` of an array that is padded to a whole number of packs.
template <class Pack, class Index>
WF_INLINE auto load_pack(const double* numbers, Index i) {
  if constexpr (pack_width<Pack> == 1) {
    return load_at(numbers, i);
  } else {
    Pack pack;
    __builtin_memcpy(&pack, numbers + i * pack_width<Pack>, sizeof pack);
    return pack;
  }
}

// The vectors lie one after another in `Memory`, which is a Pack* or a view whose `operator[](int)` gives a
// Pack&. A GPU uses kernels/cuda/split_workspace.hpp instead.
template <class PackType, class Memory>
struct Workspace {
  using Pack = PackType;

  struct Vector {
    Memory memory;
    int first;

    WF_INLINE Pack& operator[](int i) const { return memory[first + i]; }
  };

  Memory memory;
  int dimension;

  WF_INLINE int packs() const { return pack_count<Pack>(dimension); }
  WF_INLINE Vector operator[](int vector) const { return {memory, vector * packs()}; }

  // Dimension `i` of a vector.
  WF_INLINE double& number(int vector, int i) const {
    if constexpr (pack_width<Pack> == 1) {
      return (*this)[vector][i];
    } else {
      return reinterpret_cast<double*>(&(*this)[vector][0])[i];
    }
  }
};

}  // namespace warpfrog
