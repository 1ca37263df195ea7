// Posteriors on which all chains could agree and be wrong.
#include <cmath>

#include "tests/inference/run.hpp"

namespace warpfrog {
namespace {

using VerdictTest = NeedsHostCompiler;

std::string warnings_of(const SampleResult& result) {
  std::string text;
  for (const std::string& warning : result.verdict.warnings) text += warning + '\n';
  return text;
}

// Nearly every start explains the observations as noise, in a mode with e^-100 of the mass or less.
TEST_F(VerdictTest, FindsTheModeThatNoStartLeadsToAndSaysWhatItMoved) {
  const std::string far_data = R"(
    transformed data { vector[40] y = linspaced_vector(40, 59.9, 60.1); }
    parameters { real mu; real<lower=0> sigma; }
    model { mu ~ normal(0, 4); sigma ~ cauchy(0, 1); y ~ normal(mu, sigma); })";
  for (const int chains : {1, 16, 256}) {
    const SampleResult result = run(far_data, on_cpu(chains));
    EXPECT_TRUE(result.verdict.converged) << warnings_of(result);
    EXPECT_NEAR(result.summary[0].summary.mean, 60, 0.01);
    ASSERT_FALSE(result.moves.empty());
    const MovedChains& most = result.moves.front();
    EXPECT_EQ(most.kind, chains == 1 ? MoveKind::to_mode : MoveKind::from_mode);
    EXPECT_TRUE(mentions(sentence_for(most),
                         chains == 1 ? "1 chain was moved to a mode" : "chains were moved from a mode at"));
    EXPECT_TRUE(mentions(most.place, "sigma = "));
  }
}

// The wide mode has nearly all of the mass, and far less density. The axes hide most of its volume.
TEST_F(VerdictTest, NeverLeavesAWideCorrelatedMode) {
  const std::string spike_and_slab = R"(
    parameters { real side; vector[40] u; vector[40] v; }
    model {
      target += log_mix(0.02, normal_lpdf(side | 1, 0.02) + normal_lpdf(u | 0, 0.2) + normal_lpdf(v | 0, 0.2),
                        normal_lpdf(side | -1, 0.02) + normal_lpdf(u | 0, 1) + normal_lpdf(v | u, 0.3));
    })";
  SampleOptions options = on_cpu();
  options.warmup = 150;
  options.draws = 100;
  const SampleResult result = run(spike_and_slab, options);
  EXPECT_LT(result.summary[0].summary.q5, -0.9);
  EXPECT_FALSE(result.verdict.converged);
  EXPECT_TRUE(mentions(warnings_of(result), "2 modes of real mass"));
}

TEST_F(VerdictTest, FailsModesThatOnlyATransformedParameterShows) {
  SampleOptions options = on_cpu();
  options.warmup = 100;
  options.draws = 100;
  const SampleResult result = run(R"(
    parameters { vector[100] z; }
    transformed parameters { real total = sum(z) / 10; }
    model { z ~ std_normal(); 1 ~ normal(square(total), 0.1); })",
                                  options);
  EXPECT_FALSE(result.verdict.converged);
  EXPECT_TRUE(mentions(warnings_of(result), "disagree about total"));
}

// Its `log_tau` is standard normal.
constexpr const char* funnel = R"(
  parameters { real log_tau; vector[2] theta; }
  model { log_tau ~ normal(0, 1); target += -dot_self(theta) * exp(-2 * log_tau) / 2 - 2 * log_tau; })";

TEST_F(VerdictTest, FollowsAFunnelIntoItsNeck) {
  for (std::uint32_t seed = 1; seed <= 3; ++seed) {
    SampleOptions options = on_cpu(16, seed);
    options.reparameterise = "off";
    const SampleResult result = run(funnel, options);
    EXPECT_TRUE(result.has_adaptive_step);
    EXPECT_TRUE(result.verdict.converged) << warnings_of(result);
    expect_moments(result, "log_tau", 0, 1);
  }
}

TEST_F(VerdictTest, FailsAFunnelUnderAFixedStepAndNamesWhatToRewrite) {
  for (std::uint32_t seed = 1; seed <= 3; ++seed) {
    SampleOptions options = on_cpu(16, seed);
    options.step_size = 0.4;
    options.ess = 10000;
    const SampleResult result = run(R"(
      parameters { real<lower=0> tau; vector[6] theta; }
      model { tau ~ normal(0, 3); theta ~ normal(0, tau); [2.5, -2, 0.3, 1.6, -2.4, 0.8] ~ normal(theta, 1); })",
                                    options);
    EXPECT_FALSE(result.verdict.converged);
    EXPECT_TRUE(mentions(warnings_of(result), "times too long"));
    EXPECT_TRUE(mentions(warnings_of(result), "Write theta in the non-centred form"));
  }
}

TEST_F(VerdictTest, SplitsTheStepToReachTheEndsOfARidge) {
  const std::string ridge =
      "parameters { real a; real b; } model { a ~ std_normal(); b ~ normal(square(a), 0.2); }";
  for (const std::optional<int> warmup : {std::optional<int>(), std::optional(400)}) {
    SampleOptions options = on_cpu();
    options.warmup = warmup;
    options.ess = 3000;
    const SampleResult result = run(ridge, options);
    EXPECT_TRUE(result.verdict.converged) << warnings_of(result);
    expect_moments(result, "b", 1, std::sqrt(2.04));
  }
}

TEST_F(VerdictTest, NamesAParameterWithNoPriorThatDrifts) {
  SampleOptions options = on_cpu(4);
  options.max_depth = 5;
  const std::string text = warnings_of(run(R"(
    transformed data { real height = 1.5; array[2] int y = {0, 1}; }
    parameters { real level; real slope; }
    model { height ~ normal(level, 1); y ~ bernoulli_logit(slope * [-1, 1]); })",
                                           options));
  EXPECT_TRUE(mentions(text, "no proper prior on slope,"));
  EXPECT_FALSE(mentions(text, "centred"));
}

TEST_F(VerdictTest, StartsFromThePriorWhereNothingNearZeroIsValid) {
  const SampleResult result =
      run("parameters { real x; } model { x ~ normal(5e4, 10); 0 ~ uniform(4e4 - x, 6e4 - x); }");
  EXPECT_TRUE(result.verdict.converged);
  expect_moments(result, "x", 5e4, 10);
}

TEST(GivenStarts, MayBeRoundedToSixDigits) {
  const Model model(
      Program::from_text("parameters { simplex[3] p; unit_vector[2] u; cholesky_factor_corr[2] L; }"), {}, 1);
  Data values = {{"p", {{3}, {0.333333, 0.333333, 0.333333}}},
                 {"u", {{2}, {0.707107, 0.707107}}},
                 {"L", {{2, 2}, {1, 0, 0.5, 0.866025}}}};
  std::vector<double> point(model.dimension(), NAN);
  model.unconstrain(values, point);
  const double expected[] = {0, 0, std::sqrt(0.5), std::sqrt(0.5), std::atanh(0.5)};
  for (int i = 0; i < model.dimension(); ++i) EXPECT_NEAR(point[i], expected[i], 1e-5);
  values["p"].values = {0.333, 0.333, 0.333};
  EXPECT_THROW(model.unconstrain(values, point), UserError);
}

}  // namespace
}  // namespace warpfrog
