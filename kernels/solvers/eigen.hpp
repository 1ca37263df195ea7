#pragma once

#include "kernels/solvers/diagonalise.hpp"

namespace warpfrog::solvers {

// sizes: the order n. Arguments: a packed triangle. Results: the eigenvalues in ascending order, then the
// eigenvectors. Scratch: 2 n (n + 1) slots.
struct SymmetricEigen {
  template <class T, class Team, class Span>
  static WF_TARGET void forward(const Team& team, const int* sizes, Span arguments, Span results,
                                Span scratch) {
    const int size = sizes[0];
    const Diagonaliser<T, Span> solver{size, scratch, scratch + size * size, scratch + 2 * size * size};
    const T scale = mean_magnitude<T>(team, packed(size, 0), arguments) + 1e-300, inverse = 1.0 / scale;
    for_each(team, size, [&](int j) {
      for (int i = 0; i < size; ++i) {
        solver.matrix[i + j * size] = symmetric(arguments)(i, j) * inverse;
        solver.vectors[i + j * size] = math::splat<T>(i == j ? 1 : 0);
      }
    });
    for_each(team, size * (size + 1), [&](int k) { results[k] = math::splat<T>(math::not_a_number()); });
    team.sync();
    const auto solved = solver.run(team) && scale < math::infinity();
    team.sync();
    for_each(team, size, [&](int j) { place(solver, j, solved, scale, results); });
  }

  // The adjoint is V M V'. M holds the eigenvalues' adjoints on its diagonal, and elsewhere the skew part of
  // V' times V's adjoint, divided by the gaps between eigenvalues. A rotation among equal eigenvalues has no
  // derivative and is left out.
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

  // Copies eigenpair j to its sorted place, with its first component that is not negligible made positive.
  template <class T, class Span, class Mask>
  static WF_TARGET void place(const Diagonaliser<T, Span>& solver, int j, Mask solved, T scale,
                              Span results) {
    const int size = solver.size;
    const Span vector = solver.vectors + j * size;
    const T value = solver.diagonal(j), one = math::splat<T>(1);
    T rank{}, sign = one;
    for (int i = size - 1; i >= 0; --i) {
      const T other = solver.diagonal(i);
      rank += math::select(i < j ? other <= value : other < value, one, T{});
      sign = math::select(math::abs(vector[i]) > 1e-8, math::select(vector[i] < 0.0, -one, one), sign);
    }
    for (int k = 0; k < size; ++k) {
      const auto here = solved && rank == static_cast<double>(k);
      if (!math::any(here)) continue;
      const Span column = results + size * (k + 1);
      results[k] = math::select(here, scale * value, results[k]);
      for (int i = 0; i < size; ++i) column[i] = math::select(here, sign * vector[i], column[i]);
    }
  }
};

}  // namespace warpfrog::solvers
