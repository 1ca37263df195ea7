// The normal density of a Gaussian process on a line that is seen with noise. Its covariance is
//   variance * exp(-rate * (point[i] - point[j])^2), plus noise[i] where i = j.
// The first part usually has a low rank r, and the work is then 2 n r^2 in place of n^3 / 2.
#pragma once

#include "kernels/solvers/cholesky.hpp"
#include "kernels/solvers/low_rank.hpp"
#include "kernels/solvers/triangular.hpp"

namespace warpfrog::solvers {

// A view of the arguments, or of the derivatives by them. The points are centred and get no derivative.
template <class Span>
struct SmoothTerms {
  Span all;
  int size, series;

  WF_INLINE int count() const { return 2 + size * (2 + series); }
  WF_INLINE auto& variance() const { return all[0]; }
  WF_INLINE auto& rate() const { return all[1]; }
  WF_INLINE Span points() const { return all + 2; }
  WF_INLINE Span noise() const { return points() + size; }
  WF_INLINE Span outcome(int index) const { return noise() + size * (1 + index); }

  WF_INLINE auto correlation() const {
    return [decay = -rate()](auto a, auto b) { return math::exp(decay * ((a - b) * (a - b))); };
  }
};

// With U the factor of the correlations, W the variance over the noise, R R' = I + U' W U and Z = U R'^-1,
// the inverse of the covariance is (W - W Z Z' W) / variance. The derivative by the rate has low rank too,
// since (a - b)^2 = a^2 - 2 a b + b^2.
template <class T, class Team, class Span>
class WoodburyNormal {
 public:
  WF_INLINE static int slots(int size, int rank) { return 3 * size + 2 * rank + 2 * packed(rank, 0); }

  WF_INLINE WoodburyNormal(const Team& team, SmoothTerms<Span> x, LowRankFactor<T, Span> factor, Span memory)
      : team_(team),
        x_(x),
        factor_(factor),
        rank_(factor.rank),
        weights_(memory),
        rows_(weights_ + x.size),
        fit_(rows_ + x.size),
        projected_(fit_ + x.size),
        inverse_diagonal_(projected_ + rank_),
        root_(inverse_diagonal_ + rank_),
        moments_(root_ + packed(rank_, 0)) {}

  template <bool HasGradient>
  WF_TARGET T log_density(SmoothTerms<Span> slopes) {
    total_ = -0.5 * x_.series * find_root();
    if constexpr (HasGradient) append_moments();
    solve_lower<T, tile>(
        team_, rank_, x_.size + (HasGradient ? rank_ : 0), lower_triangle(root_),
        [scales = inverse_diagonal_](int k) -> T { return scales[k]; }, transposed(factor_.columns()));
    team_.sync();
    if constexpr (HasGradient) differentiate_determinant(slopes);
    for (int index = 0; index < x_.series; ++index) add_outcome<HasGradient>(index, slopes);
    if constexpr (HasGradient) {
      const T by_variance = team_.sum(by_log_variance_) / x_.variance(), by_rate = team_.sum(by_rate_);
      if (team_.rank() == 0) {
        slopes.variance() = by_variance;
        slopes.rate() = by_rate;
      }
    }
    return team_.sum(total_);
  }

 private:
  static constexpr int tile = tile_size<T, Team>;

  // Computes U' diag(weights) U as a packed triangle.
  WF_TARGET void weighted_square(Span weights, Span product) {
    const auto u = factor_.columns();
    team_.sync();
    multiply<T, tile, Part::lower>(
        team_, {0, rank_}, {0, rank_}, {0, x_.size}, [=](int k, int i) -> T { return weights[i] * u(i, k); },
        u, [=](int i, int j, T sum) { product[packed(i, j)] = sum; });
    team_.sync();
  }

  // Returns this thread's share of the log determinant.
  WF_INLINE T find_root() {
    T share{};
    for_each(team_, x_.size, [&](int i) {
      weights_[i] = x_.variance() / x_.noise()[i];
      share += math::log(x_.noise()[i]);
    });
    weighted_square(weights_, root_);
    for_each(team_, rank_, [&](int k) { root_[packed(k, k)] += 1.0; });
    team_.sync();
    Cholesky::forward<T>(team_, &rank_, root_, root_, inverse_diagonal_);
    team_.sync();
    for_each(team_, rank_, [&](int k) { share += 2.0 * math::log(root_[packed(k, k)]); });
    return share;
  }

  // Appends the rows of U' W diag(points) U below U, so that one solve handles both.
  WF_INLINE void append_moments() {
    for_each(team_, x_.size, [&](int i) { rows_[i] = weights_[i] * x_.points()[i]; });
    weighted_square(rows_, moments_);
    for_each(team_, rank_, [&](int i) {
      for (int k = 0; k < rank_; ++k) factor_.columns()(x_.size + i, k) = symmetric(moments_)(i, k);
    });
    team_.sync();
  }

  WF_INLINE void differentiate_determinant(SmoothTerms<Span> slopes) {
    const auto z = factor_.columns();
    const auto squared_row = [&](int i) { return inner_product<T>({0, rank_}, z, transposed(z), i, i); };
    const double series = x_.series;
    for_each(team_, x_.size, [&](int i) {
      const T leverage = weights_[i] * squared_row(i), point = x_.points()[i];
      slopes.noise()[i] = -0.5 * series * (1.0 - leverage) / x_.noise()[i];
      by_log_variance_ -= 0.5 * series * leverage;
      by_rate_ += series * point * point * (leverage - weights_[i]);
    });
    for_each(team_, rank_, [&](int i) { by_rate_ += series * squared_row(x_.size + i); });
  }

  // Sets `projected_` to Z' times `rows_`.
  WF_TARGET void project() {
    team_.sync();
    multiply_vector<T>(team_, rank_, x_.size, transposed(factor_.columns()), rows_, projected_);
    team_.sync();
  }

  template <bool HasGradient>
  WF_INLINE void add_outcome(int index, SmoothTerms<Span> slopes) {
    const Span outcome = x_.outcome(index);
    for_each(team_, x_.size, [&](int i) { rows_[i] = weights_[i] * outcome[i]; });
    project();
    multiply_vector<T>(team_, x_.size, rank_, factor_.columns(), projected_, fit_);
    for_each(team_, x_.size, [&](int i) {
      const T slope = (fit_[i] - outcome[i]) / x_.noise()[i], point = x_.points()[i];
      total_ += 0.5 * slope * outcome[i];
      if constexpr (HasGradient) {
        slopes.outcome(index)[i] = slope;
        slopes.noise()[i] += 0.5 * slope * slope;
        by_log_variance_ -= 0.5 * slope * fit_[i];
        by_rate_ += point * point * slope * fit_[i];
        rows_[i] = point * slope;
      }
    });
    if constexpr (HasGradient) {
      project();
      for_each(team_, rank_, [&](int k) {
        const T entry =
            inner_product<T>({0, k + 1}, lower_triangle(root_), by_columns(projected_, rank_), k, 0);
        by_rate_ += x_.variance() * entry * entry;
      });
    }
  }

  const Team& team_;
  SmoothTerms<Span> x_;
  LowRankFactor<T, Span> factor_;
  int rank_;
  Span weights_, rows_, fit_, projected_, inverse_diagonal_, root_, moments_;
  // This thread's shares of the team's sums.
  T total_{}, by_log_variance_{}, by_rate_{};
};

// Factors the whole matrix, with the outcomes appended as rows so that factoring whitens them. Returns the
// factor, which follows the inverse of its diagonal in `memory`.
template <class T, class Team, class Span>
WF_TARGET Span factor_whole(const Team& team, SmoothTerms<Span> x, Span memory) {
  constexpr double beyond_any_distance = 1e300;
  const int order = x.size + x.series;
  const Span points = x.points(), triangle = memory + order;
  const auto entry = lower_triangle(triangle);
  const auto correlation = x.correlation();
  for (int i = 0; i < x.size; ++i)
    for_each(team, i, [&](int j) { entry(i, j) = x.variance() * correlation(points[i], points[j]); });
  for (int i = x.size; i < order; ++i)
    for_each(team, i, [&](int j) { entry(i, j) = j < x.size ? x.outcome(i - x.size)[j] : T{}; });
  for_each(team, order, [&](int i) {
    entry(i, i) = i < x.size ? x.variance() + x.noise()[i] : math::splat<T>(beyond_any_distance);
  });
  team.sync();
  Cholesky::forward<T>(team, &order, triangle, triangle, memory);
  team.sync();
  return triangle;
}

// Call this after `factor_whole`. Only the lanes of `is_wanted` get slopes.
template <class T, class Team, class Span>
WF_TARGET void differentiate_whole(const Team& team, SmoothTerms<Span> x, Span memory,
                                   SmoothTerms<Span> slopes, MaskOf<T> is_wanted) {
  const int order = x.size + x.series;
  const Span points = x.points(), triangle = memory + order, seeds = triangle + packed(order, 0);
  const auto seed = lower_triangle(seeds);
  for_each(team, packed(order, 0), [&](int k) { seeds[k] = T{}; });
  team.sync();
  for_each(team, x.size, [&](int j) {
    seed(j, j) = -1.0 * x.series * memory[j];
    for (int i = x.size; i < order; ++i) seed(i, j) = -triangle[packed(i, j)];
  });
  team.sync();
  Cholesky::backward<T>(team, &order, triangle, triangle, memory, seeds, seeds);
  team.sync();
  const auto correlation = x.correlation();
  T by_variance{}, by_rate{};
  for (int i = 0; i < x.size; ++i) {
    for_each(team, i + 1, [&](int j) {
      const T gap = points[i] - points[j], part = seed(i, j) * correlation(points[i], points[j]);
      by_variance += part;
      by_rate -= part * (gap * gap);
    });
  }
  const auto set = [=](T& slope, T value) { slope = math::select(is_wanted, value, slope); };
  for_each(team, x.size, [&](int j) {
    set(slopes.noise()[j], seed(j, j));
    for (int i = x.size; i < order; ++i) set(slopes.outcome(i - x.size)[j], seed(i, j));
  });
  by_variance = team.sum(by_variance);
  by_rate = team.sum(by_rate) * x.variance();
  if (team.rank() != 0) return;
  set(slopes.variance(), by_variance);
  set(slopes.rate(), by_rate);
}

// Returns the lanes in which the low-rank form is accurate. Their covariances are positive definite too.
template <class T, class Team, class Span>
WF_TARGET MaskOf<T> suits_low_rank(const Team& team, SmoothTerms<Span> x) {
  // This limits how much the factor's error is magnified in the log density and its slope by the log rate.
  constexpr double most_magnification = 0x1p28;
  T share{};
  for_each(team, x.size, [&](int i) {
    const T point = x.points()[i], noise = x.noise()[i];
    share += math::select(noise > 0.0 && noise < math::infinity(), (1.0 + x.rate() * point * point) / noise,
                          math::splat<T>(math::infinity()));
  });
  const T magnification = x.variance() * team.sum(share);
  return x.variance() > 0.0 && x.rate() >= 0.0 && magnification <= most_magnification;
}

// sizes: the count of points. Arguments: `SmoothTerms` with no outcomes. The result is 1 if the covariance is
// positive definite, and else 0.
struct SmoothDefiniteness {
  static int scratch(int size) { return size + packed(size, 0); }

  template <class T, class Team, class Span>
  static WF_TARGET void forward(const Team& team, const int* sizes, Span arguments, Span results,
                                Span scratch) {
    const SmoothTerms<Span> x{arguments, sizes[0], 0};
    MaskOf<T> holds = suits_low_rank<T>(team, x);
    if (math::any(!holds)) {
      const T last = factor_whole<T>(team, x, scratch)[packed(x.size, 0) - 1];
      holds = holds || last > 0.0;
    }
    if (team.rank() == 0) results[0] = math::select(holds, math::splat<T>(1), T{});
  }

  template <class T, class Team, class Span>
  static WF_TARGET void backward(const Team& team, const int* sizes, Span arguments, Span /*results*/,
                                 Span /*scratch*/, Span /*result_adjoints*/, Span argument_adjoints) {
    for_each(team, SmoothTerms<Span>{arguments, sizes[0], 0}.count(),
             [&](int k) { argument_adjoints[k] = T{}; });
  }
};

// sizes: the counts of points and of outcomes. Arguments: `SmoothTerms`. The result is the log density
// without its constant. The scratch begins with its derivatives.
template <bool HasGradient>
struct SmoothNormal {
  // Beyond this rank, factoring the whole matrix is cheaper.
  WF_INLINE static int most_rank(int size) { return size / 2; }

  static int scratch(int size, int series) {
    const int order = size + series, rank = most_rank(size), whole = order + 2 * packed(order, 0);
    const int low_rank = LowRankFactor<double, double*>{size, rank, nullptr}.slots() +
                         WoodburyNormal<double, Solo, double*>::slots(size, rank);
    return SmoothTerms<double*>{nullptr, size, series}.count() + (low_rank > whole ? low_rank : whole);
  }

  template <class T, class Team, class Span>
  static WF_TARGET void forward(const Team& team, const int* sizes, Span arguments, Span results,
                                Span scratch) {
    const SmoothTerms<Span> x{arguments, sizes[0], sizes[1]}, slopes{scratch, sizes[0], sizes[1]};
    const Span memory = scratch + x.count();
    LowRankFactor<T, Span> factor{x.size, most_rank(x.size), memory};
    const MaskOf<T> is_low = factor.find(team, x.points(), x.correlation(), suits_low_rank<T>(team, x));
    T total{};
    if (math::any(is_low)) {
      total = WoodburyNormal<T, Team, Span>(team, x, factor, memory + factor.slots())
                  .template log_density<HasGradient>(slopes);
    }
    team.sync();
    if (math::any(!is_low)) {
      const auto entry = lower_triangle(factor_whole<T>(team, x, memory));
      T share{};
      for_each(team, x.size, [&](int j) {
        share -= 1.0 * x.series * math::log(entry(j, j));
        for (int i = x.size; i < x.size + x.series; ++i) share -= 0.5 * entry(i, j) * entry(i, j);
      });
      total = math::select(is_low, total, team.sum(share));
      if constexpr (HasGradient) differentiate_whole<T>(team, x, memory, slopes, !is_low);
    }
    if (team.rank() == 0) results[0] = total;
  }

  template <class T, class Team, class Span>
  static WF_TARGET void backward(const Team& team, const int* sizes, Span /*arguments*/, Span /*results*/,
                                 Span scratch, Span result_adjoints, Span argument_adjoints) {
    for_each(team, SmoothTerms<Span>{scratch, sizes[0], sizes[1]}.count(), [&](int k) {
      const bool is_point = k >= 2 && k < 2 + sizes[0];
      argument_adjoints[k] = is_point ? T{} : result_adjoints[0] * scratch[k];
    });
  }
};

}  // namespace warpfrog::solvers
