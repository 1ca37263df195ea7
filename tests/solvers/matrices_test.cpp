#include "models/graph/blocks/matrices.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "tests/solvers/checks.hpp"
#include "tests/toolchain/skip.hpp"

namespace warpfrog::dense {
namespace {

constexpr int inputs = 3;

// Every element depends on the inputs in a way of its own.
Reals mixed(const Reals& x, int count, unsigned seed) {
  Reals elements(count);
  for (int k = 0; k < count; ++k) elements[k] = dot(x, normal_data(inputs, 1000 * seed + k));
  return elements;
}

Reals plain_product(Matrix a, Matrix b) {
  Reals product(static_cast<std::size_t>(a.rows) * b.columns);
  for (int j = 0; j < b.columns; ++j) {
    for (int i = 0; i < a.rows; ++i) {
      for (int k = 0; k < a.columns; ++k) product[i + j * a.rows] += a(i, k) * b(k, j);
    }
  }
  return product;
}

Reals transpose(Matrix a) {
  Reals result;
  for (int i = 0; i < a.rows; ++i) {
    for (int j = 0; j < a.columns; ++j) result.push_back(a(i, j));
  }
  return result;
}

Reals positive_definite(const Reals& x, int n) {
  Reals result = cross_product({n + 1, n, mixed(x, (n + 1) * n, 1)});
  for (int i = 0; i < n; ++i) result[i + i * n] += 1;
  return result;
}

void expect_equal(const Reals& actual, const Reals& expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t k = 0; k < actual.size(); ++k)
    EXPECT_NEAR(actual[k].value(), expected[k].value(), 1e-11) << k;
}

void expect_eigenpairs(int n, const Reals& a) {
  const Eigenpairs eigen = eigendecompose({n, n, a});
  Reals scaled = eigen.vectors, identity(a.size());
  for (int k = 0; k < n * n; ++k) scaled[k] *= eigen.values[k / n];
  for (int i = 0; i < n; ++i) identity[i + i * n] = 1;
  expect_equal(plain_product({n, n, a}, {n, n, eigen.vectors}), scaled);
  expect_equal(cross_product({n, n, eigen.vectors}), identity);
  for (int i = 1; i < n; ++i) EXPECT_LE(eigen.values[i - 1].value(), eigen.values[i].value());
}

Graph every_routine(int n) {
  return trace(inputs, [&](Graph& graph, const Reals& x) {
    const int m = n / 2 + 1;
    const Reals spd = positive_definite(x, n), square = mixed(x, n * n, 2), wide = mixed(x, n * m, 3);
    const Reals factor = cholesky({n, n, spd});
    const Matrix a{n, n, square}, b{n, m, wide}, lower{n, n, factor};
    const Eigenpairs eigen = eigendecompose({n, n, spd});
    for (const Reals& results :
         {factor, multiply(a, b), solve_lower(lower, b), solve_lower_transposed(lower, b), solve(a, b),
          Reals{log_determinant(a)}, eigen.values, eigen.vectors})
      add_weighted(graph, results);
  });
}

class EachSize : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Matrices, EachSize, testing::Values(1, 2, 4, 7, 13));

TEST_P(EachSize, ResultsMultiplyBack) {
  const int n = GetParam(), m = 5;
  const Reals x = normal_data(inputs, 5);
  const Reals spd = positive_definite(x, n), square = mixed(x, n * n, 2), wide = mixed(x, n * m, 3);
  const Reals factor = cholesky({n, n, spd}), upper = transpose({n, n, factor});
  const Matrix a{n, n, square}, b{n, m, wide}, lower{n, n, factor};
  expect_equal(multiply(a, b), plain_product(a, b));
  expect_equal(cross_product(b), plain_product({m, n, transpose(b)}, b));
  expect_equal(plain_product(lower, {n, n, upper}), spd);
  expect_equal(plain_product(lower, {n, m, solve_lower(lower, b)}), wide);
  expect_equal(plain_product({n, n, upper}, {n, m, solve_lower_transposed(lower, b)}), wide);
  expect_equal(plain_product(a, {n, m, solve(a, b)}), wide);
  const Reals gram_factor = cholesky({n, n, cross_product(a)});
  double log_volume = 0;
  for (int i = 0; i < n; ++i) log_volume += std::log(gram_factor[i + i * n].value());
  EXPECT_NEAR(log_determinant(a).value(), log_volume, 1e-9);
  expect_eigenpairs(n, spd);
}

TEST_P(EachSize, GradientsMatchDifferences) {
  expect_gradient_matches_differences(every_routine(GetParam()), {0.3, -0.9, 0.6}, 1e-5);
}

TEST(Matrices, Compile) { expect_compiled_forms_match(every_routine(11), 1e-9); }

TEST(Matrices, RepeatedEigenvaluesKeepOrthogonalVectors) {
  expect_eigenpairs(3, {2, 1, 1, 1, 2, 1, 1, 1, 2});
  expect_eigenpairs(4, {0, 0, 1, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0});
  expect_eigenpairs(2, {0, 0, 0, 0});
}

TEST(Matrices, AnEigenvectorStartsPositive) {
  expect_equal(eigendecompose({3, 3, Reals{9, 0, 0, 0, 2, 1, 0, 1, 2}}).vectors,
               {0, std::sqrt(0.5), -std::sqrt(0.5), 0, std::sqrt(0.5), std::sqrt(0.5), 1, 0, 0});
}

TEST(Matrices, FailuresShow) {
  EXPECT_TRUE(std::isnan(cholesky({3, 3, Reals{1, 1, 0, 1, 1, 0, 0, 0, 1}}).back().value()));
  EXPECT_TRUE(std::isnan(eigendecompose({2, 2, Reals{1, NAN, NAN, 1}}).values[0].value()));
  EXPECT_EQ(log_determinant({3, 3, Reals{1, 1, 0, 1, 1, 0, 0, 0, 1}}).value(), -HUGE_VAL);
}

TEST(Matrices, OneMatrixIsFactoredOnce) {
  trace(inputs, [](Graph&, const Reals& x) {
    const Reals a = positive_definite(x, 3);
    EXPECT_TRUE(identical(cholesky({3, 3, a})[1], cholesky({3, 3, a})[1]));
    EXPECT_FALSE(identical(cholesky({3, 3, a})[0], eigendecompose({3, 3, a}).values[0]));
  });
}

TEST(Matrices, ALaneDoesNotDependOnTheOthers) {
  SKIP_FOR(why_no_host_compiler());
  const auto run = compile_for_lanes(every_routine(11));
  const std::vector<double> point = {0.3, -0.9, 0.6};
  for (const std::vector<double>& others : {std::vector{2.0, 1.0, -1.0}, {0, 0, 0}, {NAN, 0, 0}})
    EXPECT_EQ(run(point, others).gradient, run(point, point).gradient);
}

TEST(Matrices, ClusteredEigenvaluesConverge) {
  constexpr int n = 40;
  Reals smooth, wilkinson;
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) {
      smooth.emplace_back(std::exp(-0.002 * (i - j) * (i - j)));
      wilkinson.emplace_back(i == j ? std::abs(i - 19.5) : std::abs(i - j) == 1 ? 1 : 0);
    }
  }
  expect_eigenpairs(n, smooth);
  expect_eigenpairs(n, wilkinson);
}

TEST(Matrices, StructuralZerosStayLiteral) {
  trace(inputs, [](Graph&, const Reals& x) {
    const Reals factor = cholesky({2, 2, positive_definite(x, 2)});
    const Matrix lower{2, 2, factor};
    EXPECT_TRUE(multiply(lower, lower)[2].is_literal(0));
    EXPECT_TRUE(solve_lower(lower, lower)[2].is_literal(0));
    EXPECT_FALSE(solve_lower_transposed(lower, lower)[2].is_known());
  });
}

}  // namespace
}  // namespace warpfrog::dense
