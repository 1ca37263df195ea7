#include <gtest/gtest.h>

#include <cmath>

#include "tests/stan/programs.hpp"

namespace warpfrog::testing {
namespace {

TEST(Expressions, FollowStansPrecedence) {
  EXPECT_EQ(generate("array[8] real x = {-2^2, 2^3^2, 2^-1, 2 * 7 %/% 2, 1 - 2 - 3, !0 + 1, 1 || 0 && 0, 0 ? "
                     "1 : 0 ? 2 : 3};"),
            (Numbers{-4, 512, 0.5, 6, -4, 2, 1, 3}));
}

TEST(Expressions, IntegersRoundTowardZero) {
  EXPECT_EQ(generate("array[5] real x = {-7 / 2, -7 %/% 2, -7 % 2, 7 / 2.0, 1_000};"),
            (Numbers{-3, -3, -1, 3.5, 1000}));
  EXPECT_EQ(generate("real x = 7; x /= 2; int k = 7; k /= 2;"), (Numbers{3.5, 3}));
  EXPECT_EQ(generate("real x = half(7);", "real half(real x) { return x / 2; }"), Numbers{3.5});
}

TEST(Expressions, LogicalOperatorsSkipTheirRightSide) {
  EXPECT_EQ(generate("array[1] int a = {4}; int i = 2; int b = i < 2 && a[i] > 0; int c = i > 1 || a[i];"),
            (Numbers{4, 2, 0, 1}));
}

TEST(Expressions, UnassignedRealsAreNotNumbers) { EXPECT_TRUE(std::isnan(generate("vector[1] x;")[0])); }

TEST(Syntax, OlderFormsMeanTheSame) {
  const Model old = model_of(
      "\xEF\xBB\xBF# caf\xC3\xA9\r\nfunctions { real flat_log(real y, real[] c) { return c[1] * y; } }\r\n"
      "parameters { real x[2]; }\r\nmodel {\treal offset; offset <- if_else(x[1]<-1, 2, 3); x[1] ~ flat(x);"
      "increment_log_prob(normal_log(x, offset, 1) + normal_ccdf_log(x[2], 0, 1) + get_lp()); }");
  const Model current = model_of(
      "parameters { array[2] real x; } model { target += 2 * x[1]^2;"
      "x ~ normal(x[1] < -1 ? 2 : 3, 1); target += normal_lccdf(x[2] | 0, 1); }");
  for (const Numbers& point : {Numbers{-2, 1}, Numbers{0.5, 1}}) {
    EXPECT_NEAR(density(old, point), density(current, point), 1e-12);
  }
}

TEST(Syntax, AStatementMayStartWithAnArray) {
  EXPECT_NEAR(
      density(model_of("model { {0, 1} ~ bernoulli(0.5); { } profile(\"p\") { {1} ~ bernoulli(0.5); } }"),
              {}),
      3 * std::log(0.5), 1e-12);
}

TEST(Indexing, ReadsSlicesAndLists) {
  const auto pick = [](const std::string& type, const std::string& indexes) {
    return generate(type + " x = {[[1, 2, 3], [4, 5, 6]], [[7, 8, 9], [10, 11, 12]]}" + indexes + ";");
  };
  EXPECT_EQ(pick("real", "[2][1][3]"), Numbers{9});
  EXPECT_EQ(pick("row_vector[3]", "[2, 2]"), (Numbers{10, 11, 12}));
  EXPECT_EQ(pick("vector[2]", "[1, , 2]"), (Numbers{2, 5}));
  EXPECT_EQ(pick("matrix[2, 2]", "[1, {2, 1}, 2:]"), (Numbers{5, 6, 2, 3}));
  EXPECT_EQ(pick("array[3] real", "[{2, 2, 1}, 1, 2]"), (Numbers{8, 8, 2}));
  EXPECT_EQ(pick("array[2] row_vector[2]", "[:, 2, :2]"), (Numbers{4, 5, 10, 11}));
  EXPECT_EQ(pick("real", "[2:2][1, 1, 1]"), Numbers{7});
  EXPECT_EQ(pick("row_vector[0]", "[1, 1, 9:3]"), Numbers{});
}

TEST(Indexing, AssignsAsIfTheRightSideWereCopied) {
  EXPECT_EQ(generate("row_vector[3] x = [1, 2, 3]; x[2:3] = x[1:2];"), (Numbers{1, 1, 2}));
  EXPECT_EQ(generate("array[3] int x = {2, 3, 1}; x[x] = x;"), (Numbers{1, 2, 3}));
  EXPECT_EQ(generate("row_vector[2] x = [1, 2]; row_vector[2] y = x; y[1] = 5;"), (Numbers{1, 2, 5, 2}));
  EXPECT_EQ(generate("matrix[2, 2] m = [[1, 2], [3, 4]]; m[, 1] .*= [2, 3]'; m[2][2] += 1; m[1] = -m[1];"),
            (Numbers{-2, -2, 9, 5}));
}

TEST(Assignment, AnEmptyLocalTakesAnySize) {
  EXPECT_EQ(generate("real s; { vector[0] u = [1, 2]'; vector[0] v; v = u; s = sum(v); }"), Numbers{3});
}

TEST(Tuples, NestUnpackAndSitInArrays) {
  EXPECT_EQ(generate("int k; real x; (k, x) = pair(3); (k, x) = (k + 1, k);",
                     "tuple(int, real) pair(int n) { return (n, 0.5); }"),
            (Numbers{4, 3}));
  EXPECT_EQ(
      generate("array[2] tuple(real, tuple(int, row_vector[2])) t = {(1, (2, [3, 4])), (5.5, (6, [7, 8]))};"
               "t[2].2.2[1] = t[1].1; t[1].2 = t[2].2; real s = 0; for (e in t[2:2]) s += e.1;"),
      (Numbers{1, 5.5, 6, 6, 1, 8, 1, 8, 5.5}));
}

TEST(Functions, OverloadAndRecurse) {
  EXPECT_EQ(generate("array[4] int x = {f(1), f(1.0), f([1]), even(7)};",
                     "int odd(int n); int f(real x) { return 2; } int f(int x) { return 1; } int "
                     "f(row_vector x) { return 3; }int even(int n) { return n == 0 ? 1 : odd(n - 1); } int "
                     "odd(int n) { return n == 0 ? 0 : even(n - 1); }"),
            (Numbers{1, 2, 3, 0}));
}

TEST(Loops, BreakContinueAndVisitMatricesByColumn) {
  EXPECT_EQ(
      generate(
          "real s = 0; for (x in [[1, 2], [3, 4]]) s = 10 * s + x;"
          "int n = 0; while (1) { n += 1; if (n % 2) continue; if (n > 5) break; } for (i in 2:1) n = 0;"),
      (Numbers{1324, 6}));
}

TEST(Density, KeepsConstantsAndJacobians) {
  const double normal = -0.5 * std::log(2 * M_PI) - 0.5 * std::exp(0.6);
  EXPECT_NEAR(density(model_of("parameters { real<lower=0> x; } model { x ~ std_normal(); }"), {0.3}),
              normal + 0.3, 1e-12);
  EXPECT_NEAR(density(model_of("functions { real up_jacobian(real u) { jacobian += u; return exp(u); }"
                               "void prior_lp(real x) { target += normal_lupdf(x | 0, 1); } }"
                               "parameters { real u; } transformed parameters { real x = up_jacobian(u); } "
                               "model { prior_lp(x); }"),
                      {0.3}),
              normal + 0.3, 1e-12);
  EXPECT_NEAR(
      density(
          model_of("parameters { real u; } transformed parameters { real x = lower_bound_jacobian(u, 0); }"
                   "model { x ~ std_normal(); }"),
          {0.3}),
      normal + 0.3, 1e-12);
}

TEST(Truncation, NormalizesEachOutcome) {
  const auto log_density = [](const std::string& statement) {
    return density(model_of("model {" + statement + "}"), {});
  };
  const double peak = -0.5 * std::log(2 * M_PI);
  EXPECT_NEAR(log_density("0 ~ normal(0, 1) T[0, ];"), peak + std::log(2), 1e-12);
  EXPECT_NEAR(log_density("[0, 0] ~ normal(0, 1) T[, 0];"), 2 * (peak + std::log(2)), 1e-12);
  EXPECT_NEAR(log_density("{1, 2} ~ poisson([1, 3]) T[1, 2];"), std::log(1 / 1.5 * 4.5 / 7.5), 1e-12);
  // Mills' ratio, where both distribution functions are exactly 1 in double precision.
  const double hazard = std::log(50 + 1 / 50.0 - 2 / std::pow(50, 3));
  EXPECT_NEAR(log_density("50 ~ normal(0, 1) T[50, 60];"), hazard, 1e-8);
  EXPECT_NEAR(log_density("-50 ~ normal(0, 1) T[-60, -50];"), hazard, 1e-8);
}

TEST(Truncation, TakesUserDistributionsAndRejectsOutside) {
  const Model model = model_of(
      "functions { real ramp_lpdf(real y, real a) { return log(a) + (a - 1) * log(y); }"
      "real ramp_lcdf(real y, real a) { return a * log(y); } }"
      "parameters { real y; } model { y ~ ramp(2) T[0.25, 0.5]; }");
  EXPECT_NEAR(density(model, {0.3}), std::log(0.6 / (0.25 - 0.0625)), 1e-12);
  EXPECT_EQ(density(model, {0.6}), -HUGE_VAL);
}

TEST(SpecialForms, ReduceSumAndMapRectCallTheFunction) {
  EXPECT_EQ(
      generate(
          "real s = reduce_sum(part_lupmf, {1, 2, 3}, 1, 10);"
          "vector[2] v = map_rect(job, [100]', {[10]', [20]'}, {{1.0}, {2.0}}, {{3}, {4}});",
          "real part_lpmf(array[] int k, int first, int last, real c) { return c * sum(k) + last - first; }"
          "vector job(vector a, vector b, array[] real x, array[] int k) { return a + b + x[1] * k[1]; }"),
      (Numbers{62, 113, 128}));
}

TEST(Gradients, TheRootOfAnUnderflowedExponentialHasAFiniteSlope) {
  expect_faithful_density(of_two("target += b * sqrt(exp(-1000 * square(a))) + a;"), {{2, 1}, {0.01, 1}});
}

}  // namespace
}  // namespace warpfrog::testing
