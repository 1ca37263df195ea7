// Functions whose plain formulas would underflow or divide by zero, against closed forms.
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "tests/stan/programs.hpp"

namespace warpfrog::testing {
namespace {

// An exponential distribution with rate 1 has this much mass between `a` and `a + 1`.
double log_mass_from(double a) { return -a + std::log1p(-std::exp(-1.0)); }

TEST(FarTails, TheirDifferenceKeepsItsDigits) {
  const Model model = of_two("target += log_diff_exp(exponential_lcdf(a + 1 | b), exponential_lcdf(a | b));");
  const Model by_variables = of_two(
      "real low = gamma_lcdf(a | 1, b); real high = gamma_lcdf(a + 1 | 1, b); target += log_diff_exp(high, "
      "low);");
  for (const double a : {0.1, 3.0, 40.0, 2000.0}) {
    EXPECT_NEAR(density(model, {a, 1}), log_mass_from(a), 1e-9);
    EXPECT_NEAR(density(by_variables, {a, 1}), log_mass_from(a), 1e-9);
  }
  expect_faithful_density(model, {{0.1, 1}, {2000, 1}});
}

TEST(FarTails, EitherTailServes) {
  const Model upper = of_two("target += log_diff_exp(normal_lccdf(0 | a, b), normal_lccdf(1 | a, b));");
  const Model lower = of_two("target += log_diff_exp(normal_lcdf(1 | a, b), normal_lcdf(0 | a, b));");
  for (const double a : {-1.0, 0.4, 2.0}) {
    EXPECT_NEAR(density(upper, {a, 0.02}), density(lower, {1 - a, 0.02}), 1e-9);
    EXPECT_NEAR(density(upper, {a, 0.02}), density(lower, {a, 0.02}), 1e-9);
  }
  EXPECT_NEAR(density(of_two("target += log1m_exp(exponential_lcdf(a | b));"), {2000, 1}), -2000, 1e-9);
}

// The second outcome all but rules out state 1, and the third needs it, though nothing leads back there.
TEST(HiddenMarkov, AStateBehindAStructuralZeroIsNotLost) {
  const std::string start = "matrix[2, 3] w = [[0, -1000 * a, 0], [0, 0, -2000 * a]]; real q = inv_logit(b);";
  for (const std::string moves :
       {"[[1 - q, q], [0, 1]]", "[[1 - q, q], [q, 1]] .* [[1, 1], [sum(w[2, 1:2]), 1]]",
        "[[1 - q, q], softmax([negative_infinity(), b]')']"}) {
    const Model model = of_two(start + "target += hmm_marginal(w, " + moves + ", [1, 0]');");
    EXPECT_NEAR(density(model, {1, 0}), -1000 - 2 * std::numbers::ln2, 1e-9) << moves;
    expect_faithful_density(model, {{1, 0.3}, {0.001, -1}});
  }
  const std::string known =
      "matrix[2, 3] w = [[0, -1000, 0], [0, 0, -2000]]; matrix[2, 2] g = [[0.5, 0.5], [0, 1]];";
  EXPECT_EQ(generate("real p; {" + known + "p = hmm_hidden_state_prob(w, g, [1, 0]')[1, 2]; }"), Numbers{1});
  EXPECT_EQ(generate("array[3] int z; {" + known + "z = hmm_latent_rng(w, g, [1, 0]'); }"),
            (Numbers{1, 1, 1}));
}

TEST(HiddenMarkov, AnUnlikelyFirstStateThatIsCertainCounts) {
  const Model model =
      of_two("target += hmm_marginal([[-1000 * a], [0]], [[0.5, 0.5], [0.5, 0.5]], [1, 0]');");
  EXPECT_NEAR(density(model, {1, 0}), -1000, 1e-9);
}

TEST(GeneralizedInverse, OfParametersMayHaveAnyRank) {
  const std::string use = "target += sum(generalized_inverse(m) .* [[1, 2, 3], [4, 5, 7]]);";
  const Model deficient = of_two("matrix[3, 2] m = [a, 1, b]' * [1, a * b];" + use);
  // The inverse of u v' is v u' over both squared lengths.
  EXPECT_NEAR(density(deficient, {1, 2}), (9 + 2 * 23) / 30.0, 1e-12);
  expect_faithful_density(deficient, {{1, 2}, {-0.5, 0.25}});
  expect_faithful_density(of_two("matrix[3, 2] m = [[a, 1], [b, 2], [3, a * b]];" + use),
                          {{1, 0.7}, {-0.5, 0.3}});
}

}  // namespace
}  // namespace warpfrog::testing
