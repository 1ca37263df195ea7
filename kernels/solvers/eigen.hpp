// The symmetric eigenproblem by Jacobi's method, whose order of work does not depend on the numbers.
#pragma once

#include "kernels/solvers/tiles.hpp"

namespace warpfrog::solvers {

// Rotates a packed matrix until it is diagonal, and `vectors` with it. Each round turns disjoint pairs of
// rows, drawn as in a round-robin tournament, so a team can turn them all at once.
template <class T, class Span>
struct Jacobi {
  static constexpr int max_sweeps = 60;

  int size;
  // `angles` holds a cosine and a sine for each pair.
  Span matrix, vectors, angles;

  // Where the size is odd, one row of each round is paired with itself.
  struct Pair {
    int p, q;
  };

  WF_INLINE int rounds() const { return size - 1 + size % 2; }
  WF_INLINE int pairs() const { return (size + 1) / 2; }

  WF_INLINE Pair pair(int round, int index) const {
    if (index == 0) return {round, size % 2 == 0 ? size - 1 : round};
    const int ahead = round + index, behind = round - index;
    return {ahead < rounds() ? ahead : ahead - rounds(), behind < 0 ? behind + rounds() : behind};
  }

  // Entries below `negligible` count as zero.
  template <class Team>
  WF_TARGET void diagonalise(const Team& team, T negligible) const {
    for (int sweep = 0; sweep < max_sweeps; ++sweep) {
      T turned{};
      for (int round = 0; round < rounds(); ++round) {
        for_each(team, pairs(), [&](int index) { turned += turn_own_block(round, index, negligible); });
        team.sync();
        for_each(team, pairs(), [&](int index) { turn_other_blocks(round, index); });
        team.sync();
      }
      if (!math::any(team.sum(turned) != 0.0)) return;
    }
  }

  // Chooses the angle and returns the size of its sine. That is exactly 0 in a lane that has converged.
  WF_INLINE T turn_own_block(int round, int index, T negligible) const {
    const auto a = symmetric(matrix);
    const auto [p, q] = pair(round, index);
    const T coupling = p == q ? T{} : a(p, q);
    const auto turns = math::abs(coupling) > negligible;
    const T cotangent = (a(q, q) - a(p, p)) / (2.0 * coupling),
            root = math::sqrt(1.0 + cotangent * cotangent);
    const T tangent =
        math::select(turns, 1.0 / (cotangent + math::select(cotangent < 0.0, -root, root)), T{});
    const T cosine = 1.0 / math::sqrt(1.0 + tangent * tangent), sine = tangent * cosine;
    angles[2 * index] = cosine;
    angles[2 * index + 1] = sine;
    a(p, p) -= tangent * coupling;
    a(q, q) += tangent * coupling;
    a(p, q) = math::select(turns, T{}, a(p, q));
    return math::abs(sine);
  }

  WF_INLINE static void turn(T cosine, T sine, T& x, T& y) {
    const T old_x = x, old_y = y;
    x = cosine * old_x - sine * old_y;
    y = sine * old_x + cosine * old_y;
  }

  WF_INLINE void turn_other_blocks(int round, int index) const {
    const auto a = symmetric(matrix);
    const auto [p, q] = pair(round, index);
    const T cosine = angles[2 * index], sine = angles[2 * index + 1];
    for (int other = 0; other < index; ++other) {
      const auto [r, s] = pair(round, other);
      T pr = a(p, r), ps = a(p, s), qr = a(q, r), qs = a(q, s);
      turn(cosine, sine, pr, qr);
      turn(cosine, sine, ps, qs);
      turn(angles[2 * other], angles[2 * other + 1], pr, ps);
      turn(angles[2 * other], angles[2 * other + 1], qr, qs);
      a(p, r) = pr, a(p, s) = ps, a(q, r) = qr, a(q, s) = qs;
    }
    if (!math::any(sine != 0.0)) return;
    const Span first = vectors + p * size, second = vectors + q * size;
    for (int i = 0; i < size; ++i) turn(cosine, sine, first[i], second[i]);
  }
};

// sizes: the order n. Arguments: a packed triangle. Results: the eigenvalues in ascending order, then the
// eigenvectors. Scratch: 2 n^2 + n + 1 slots.
struct SymmetricEigen {
  template <class T, class Team, class Span>
  static WF_TARGET void forward(const Team& team, const int* sizes, Span arguments, Span results,
                                Span scratch) {
    const int size = sizes[0];
    const Jacobi<T, Span> jacobi{size, scratch, scratch + size * size, scratch + 2 * size * size};
    for_each(team, packed(size, 0), [&](int k) { jacobi.matrix[k] = arguments[k]; });
    for_each(team, size * size,
             [&](int k) { jacobi.vectors[k] = math::splat<T>(k % (size + 1) == 0 ? 1 : 0); });
    for_each(team, size * (size + 1), [&](int k) { results[k] = math::splat<T>(math::not_a_number()); });
    const T negligible = 1e-17 * mean_magnitude<T>(team, packed(size, 0), arguments);
    team.sync();
    jacobi.diagonalise(team, negligible);
    for_each(team, size, [&](int j) { place(jacobi, j, negligible < math::infinity(), results); });
  }

  // The adjoint is V M V', where M holds the eigenvalues' adjoints on its diagonal, and beside it the skew
  // part of V' times V's adjoint over the gaps. A rotation among equal eigenvalues has no derivative and is
  // left out.
  template <class T, class Team, class Span>
  static WF_TARGET void backward(const Team& team, const int* sizes, Span /*arguments*/, Span results,
                                 Span scratch, Span result_adjoints, Span argument_adjoints) {
    constexpr int tile = tile_size<T, Team>;
    const int size = sizes[0];
    const Range all{0, size};
    const auto vectors = by_columns(results + size, size);
    const auto middle = by_columns(scratch, size), half = by_columns(scratch + size * size, size);
    multiply<T, tile>(team, all, all, all, transposed(vectors), by_columns(result_adjoints + size, size),
                      [=](int i, int j, T sum) { middle(i, j) = sum; });
    team.sync();
    const T rounding = 1e-14 * math::fmax<T>(math::abs(results[0]), math::abs(results[size - 1]));
    for_each(team, size, [&](int j) {
      middle(j, j) = result_adjoints[j];
      for (int i = 0; i < j; ++i) {
        const T gap = results[j] - results[i];
        middle(i, j) = middle(j, i) =
            math::select(gap <= rounding, T{}, (middle(i, j) - middle(j, i)) / (2.0 * gap));
      }
    });
    team.sync();
    multiply<T, tile>(team, all, all, all, vectors, middle, [=](int i, int j, T sum) { half(i, j) = sum; });
    team.sync();
    multiply<T, tile, Part::lower>(team, all, all, all, half, transposed(vectors), [=](int i, int j, T sum) {
      argument_adjoints[packed(i, j)] = i == j ? sum : 2.0 * sum;
    });
  }

  template <class T, class Team, class Span>
  static WF_TARGET T mean_magnitude(const Team& team, int count, Span x) {
    T share{};
    for_each(team, count, [&](int k) { share += math::abs(x[k]); });
    return team.sum(share) / static_cast<double>(count);
  }

  // Copies eigenpair j to its place in the order, with its first clear component positive.
  template <class T, class Span, class Mask>
  static WF_TARGET void place(const Jacobi<T, Span>& jacobi, int j, Mask finite, Span results) {
    const int size = jacobi.size;
    const Span vector = jacobi.vectors + j * size;
    const T value = jacobi.matrix[packed(j, j)], one = math::splat<T>(1);
    T rank{}, sign = one;
    for (int i = size - 1; i >= 0; --i) {
      const T other = jacobi.matrix[packed(i, i)];
      rank += math::select(i < j ? other <= value : other < value, one, T{});
      sign = math::select(math::abs(vector[i]) > 1e-8, math::select(vector[i] < 0.0, -one, one), sign);
    }
    for (int k = 0; k < size; ++k) {
      const auto here = finite && rank == static_cast<double>(k);
      if (!math::any(here)) continue;
      const Span column = results + size * (k + 1);
      results[k] = math::select(here, value, results[k]);
      for (int i = 0; i < size; ++i) column[i] = math::select(here, sign * vector[i], column[i]);
    }
  }
};

}  // namespace warpfrog::solvers
