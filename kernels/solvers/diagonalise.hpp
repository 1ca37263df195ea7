// Householder's reduction of a symmetric matrix to tridiagonal form, then the implicit QR method with
// Wilkinson's shift (Golub and Van Loan, section 8.3).
#pragma once

#include "kernels/solvers/tiles.hpp"

namespace warpfrog::solvers {

// Rotates a matrix with entries near 1 until it is diagonal, and the columns of `vectors` with it. Each
// thread keeps the same rows of `vectors` throughout.
template <class T, class Span>
struct Diagonaliser {
  static constexpr int max_iterations = 50;

  int size;
  // `matrix` and `vectors` are square, and `work` has room for two columns.
  Span matrix, vectors, work;

  WF_INLINE T& diagonal(int k) const { return matrix[k * (size + 1)]; }
  // The entry beside the diagonal, between rows k and k + 1.
  WF_INLINE T& coupling(int k) const { return matrix[k * (size + 1) + size]; }

  // Returns the lanes that converged.
  template <class Team>
  WF_TARGET auto run(const Team& team) const {
    for (int k = 0; k + 2 < size; ++k) reflect(team, k);
    auto converged = T{} == 0.0;
    for (int last = size - 1; last > 0; --last) {
      for (int iteration = 0; iteration < max_iterations; ++iteration) {
        const auto running = is_coupled(last - 1);
        if (!math::any(running)) break;
        team.sync();
        if (team.rank() == 0) chase_bulge(last, running);
        team.sync();
        for (int k = 0; k < last; ++k) rotate_vectors(team, k);
      }
      converged = converged && !is_coupled(last - 1);
    }
    return converged;
  }

  // Clears row and column k past the first coupling, by I - beta v v'. Column k is left holding v.
  template <class Team>
  WF_TARGET void reflect(const Team& team, int k) const {
    const Range rest{k + 1, size};
    const auto a = by_columns(matrix, size), q = by_columns(vectors, size);
    const T norm = math::sqrt(inner_product<T>(rest, transposed(a), a, k, k)), first = a(k + 1, k);
    const T pivot = math::select(first < 0.0, norm, -norm);
    const T beta = math::select(norm > 1e-100, 1.0 / (pivot * (pivot - first)), T{});
    team.sync();
    if (team.rank() == 0) {
      a(k + 1, k) = first - pivot;
      coupling(k) = pivot;
    }
    team.sync();
    T share{};
    for_each_in(team, rest, [&](int i) {
      work[i] = beta * inner_product<T>(rest, transposed(a), a, i, k);
      share += work[i] * a(i, k);
    });
    const T excess = 0.5 * beta * team.sum(share);
    for_each_in(team, rest, [&](int i) { work[i] -= excess * a(i, k); });
    team.sync();
    for_each_in(team, rest, [&](int j) {
      const T v = a(j, k), w = work[j];
      for (int i = rest.begin; i < size; ++i) a(i, j) -= a(i, k) * w + work[i] * v;
    });
    for_each(team, size, [&](int i) {
      const T along = beta * inner_product<T>(rest, q, a, i, k);
      for (int j = rest.begin; j < size; ++j) q(i, j) -= along * a(j, k);
    });
    team.sync();
  }

  // This is false for a NaN, so that a NaN ends every loop.
  WF_INLINE auto is_coupled(int k) const {
    return math::abs(coupling(k)) > 1e-16 * (math::abs(diagonal(k)) + math::abs(diagonal(k + 1))) + 1e-18;
  }

  // Takes one QR step on each lane's coupled rows that end at `last`. On other rows its rotations are exactly
  // the identity. It leaves their cosines and sines in `work`.
  template <class Mask>
  WF_TARGET void chase_bulge(int last, Mask running) const {
    T start{};
    for (int k = 1; k < last; ++k) start = math::select(is_coupled(k - 1), start, math::splat<T>(k));
    const T half_gap = 0.5 * (diagonal(last - 1) - diagonal(last)), corner = coupling(last - 1);
    const T root = math::sqrt(half_gap * half_gap + corner * corner);
    const T shift = diagonal(last) - corner * corner / (half_gap + math::select(half_gap < 0.0, -root, root));
    T bulge{};
    for (int k = 0; k < last; ++k) {
      const Mask starts = start == static_cast<double>(k);
      const T upper = diagonal(k), lower = diagonal(k + 1), between = coupling(k);
      const T x = math::select(starts, upper - shift, k > 0 ? coupling(k - 1) : T{});
      const T z = math::select(starts, between, bulge), length = math::sqrt(x * x + z * z);
      const Mask turns = running && start <= static_cast<double>(k) && length > 1e-140;
      const T c = math::select(turns, x / length, math::splat<T>(1)),
              s = math::select(turns, z / length, T{});
      if (k > 0) coupling(k - 1) = math::select(turns && !starts, length, coupling(k - 1));
      const T mixed = s * (lower - upper) + 2.0 * c * between;
      diagonal(k) = upper + s * mixed;
      diagonal(k + 1) = lower - s * mixed;
      coupling(k) = c * mixed - between;
      work[2 * k] = c;
      work[2 * k + 1] = s;
      if (k + 1 == last) break;
      bulge = s * coupling(k + 1);
      coupling(k + 1) *= c;
    }
  }

  template <class Team>
  WF_INLINE void rotate_vectors(const Team& team, int k) const {
    const T c = work[2 * k], s = work[2 * k + 1];
    const Span left = vectors + k * size, right = left + size;
    for_each(team, size, [&](int i) {
      const T x = left[i], y = right[i];
      left[i] = c * x + s * y;
      right[i] = c * y - s * x;
    });
  }
};

}  // namespace warpfrog::solvers
