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

// The sum over all dimensions of what each thread has added up in `share`.
template <class Team, class Pack>
WF_INLINE double total(const Team& team, Pack share) {
  return team.sum(add_lanes(share));
}

// Pack `i` of an array that is padded to a whole number of packs.
template <class Pack>
WF_INLINE Pack load_pack(const double* numbers, int i) {
  if constexpr (pack_width<Pack> == 1) {
    return numbers[i];
  } else {
    Pack pack;
    __builtin_memcpy(&pack, numbers + i * pack_width<Pack>, sizeof pack);
    return pack;
  }
}

// `Memory` is a Pack* or a view whose `operator[](int)` gives a Pack&.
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
