// A chain's vectors on a GPU. The first few are in shared memory and the rest are in global memory, so a
// sampler numbers its busiest vectors first.
#pragma once

#include "kernels/cuda/arguments.hpp"
#include "kernels/cuda/teams.hpp"

namespace warpfrog::gpu {

// One thread's array in global memory, interleaved with those of the rest of its warp a sector at a time. The
// chains of a warp are at different places in their trees, and so use different vectors. With `Interleaved`
// each would use a quarter of every sector that it fetched.
struct Sectors {
  double* first;

  WF_INLINE double& operator[](int i) const {
    return (*this + (i & -batch_size)).first[i & (batch_size - 1)];
  }
  // `offset` is a whole number of sectors.
  WF_INLINE Sectors operator+(i64 offset) const { return {first + offset * warp_size}; }
};

WF_INLINE Numbers load_at(const Sectors& vector, Batch<1> batch) {
  return *reinterpret_cast<const Numbers*>((vector + batch.first).first);
}

WF_INLINE void store_at(const Sectors& vector, Batch<1> batch, const Numbers& values) {
  *reinterpret_cast<Numbers*>((vector + batch.first).first) = values;
}

// Stands for a double& to an element of a vector that has `load` and `store`.
template <class Vector>
struct Element {
  Vector vector;
  int i;

  WF_INLINE operator double() const { return vector.load(i); }  // NOLINT(google-explicit-constructor)
  // NOLINTBEGIN(misc-unconventional-assign-operator)
  WF_INLINE void operator=(double x) const { vector.store(i, x); }
  WF_INLINE void operator=(const Element& other) const { vector.store(i, other.vector.load(other.i)); }
  // NOLINTEND(misc-unconventional-assign-operator)
  WF_INLINE void operator+=(double x) const { vector.store(i, *this + x); }
  WF_INLINE void operator*=(double x) const { vector.store(i, *this * x); }
  WF_INLINE void operator/=(double x) const { vector.store(i, *this / x); }
};

// A Workspace whose every access branches on which memory its vector is in. A pointer chosen at run time
// would be generic, and the GPU would have to look up its address space at every load.
template <class Shared, class Global>
struct SplitWorkspace {
  using Pack = double;

  struct Vector {
    Shared shared;
    Global global;
    int offset;  // in `shared` or in `global`
    bool is_shared;

    WF_INLINE Element<Vector> operator[](int i) const { return {*this, i}; }

    template <class Index>
    WF_INLINE auto load(Index i) const {
      if (!is_shared) return load_at(global + offset, i);
      const auto values = load_at(shared + offset, i);
      keep_branch();
      return values;
    }

    template <class Index, class Values>
    WF_INLINE void store(Index i, const Values& values) const {
      if (!is_shared) return store_at(global + offset, i, values);
      store_at(shared + offset, i, values);
      keep_branch();
    }

    template <int Stride>
    friend WF_INLINE Numbers load_at(const Vector& vector, Batch<Stride> batch) {
      return vector.load(batch);
    }

    template <int Stride>
    friend WF_INLINE void store_at(const Vector& vector, Batch<Stride> batch, const Numbers& values) {
      vector.store(batch, values);
    }
  };

  Shared shared;
  Global global;  // has room for every vector, since shared memory does not outlast a launch
  int shared_vectors;
  int dimension;

  WF_INLINE int packs() const { return dimension; }
  WF_INLINE auto number(int vector, int i) const { return (*this)[vector][i]; }

  WF_INLINE Vector operator[](int vector) const {
    const bool is_shared = vector < shared_vectors;
    return {shared, global, vector * (is_shared ? dimension : padded_length(dimension)), is_shared};
  }

  // Copies the shared vectors to global memory at the end of a launch, or back at the start of the next.
  template <class Team>
  WF_INLINE void move(const Team& team, bool to_global) const {
    WF_NO_UNROLL
    for (int vector = 0; vector < shared_vectors; ++vector) {
      const Shared near = shared + vector * dimension;
      const Global far = global + vector * padded_length(dimension);
      to_global ? copy_numbers(team, dimension, near, far) : copy_numbers(team, dimension, far, near);
    }
  }
};

}  // namespace warpfrog::gpu
