#include <cmath>

#include "tests/inference/run.hpp"

namespace warpfrog {
namespace {

using WarmupTest = NeedsHostCompiler;

// Scales from 1e-4 to 100, far from the starts, with a correlation of 0.9999.
const std::string narrow_ridge = R"(
  parameters { real a; real b; real c; }
  model {
    a ~ normal(1000, 100);
    b ~ normal(a, 1.4142);
    c ~ normal(3, 1e-4);
  })";

// Half of the starts drain into a mode with e^-200 of the mass.
const std::string false_mode = R"(
  parameters { real x; }
  model { target += log_sum_exp(normal_lpdf(x | 3, 0.1), normal_lpdf(x | -3, 0.1) - 200); })";

double mean_steps(const SampleResult& result) {
  double sum = 0;
  for (const int steps : result.stats.n_steps) sum += steps;
  return sum / static_cast<double>(result.stats.n_steps.size());
}

TEST_F(WarmupTest, LearnsACorrelatedMetric) {
  const SampleResult result = run(narrow_ridge);
  EXPECT_TRUE(result.verdict.converged);
  expect_moments(result, "a", 1000, 100);
  expect_moments(result, "c", 3, 1e-4);
  EXPECT_GE(result.metric_rank, 2);
  EXPECT_LT(mean_steps(result), 7);
  EXPECT_LT(result.warmup, 200);
}

TEST_F(WarmupTest, UsesTheKindOfMetricThatIsAskedFor) {
  SampleOptions options = on_cpu();
  options.metric = MetricKind::diagonal;
  const SampleResult diagonal = run(narrow_ridge, options);
  EXPECT_EQ(diagonal.metric_rank, 0);
  EXPECT_GT(mean_steps(diagonal), 20);
  options.metric = MetricKind::dense;
  EXPECT_EQ(run(narrow_ridge, options).metric_rank, 3);
}

TEST_F(WarmupTest, IsLongerForALongRunOfSlowChainsInManyDimensions) {
  const auto warmup = [](const std::string& scale, double ess) {
    SampleOptions options = on_cpu();
    options.chains = 16;
    options.draws = 20;
    options.ess = ess;
    options.reparameterise = "off";
    const std::string program =
        "parameters { real s; vector[400] z; } model { s ~ std_normal(); z ~ normal(0, " + scale + "); }";
    return run(program, options).warmup;
  };
  EXPECT_GT(warmup("exp(0.08 * s)", 4000), 2 * warmup("exp(0.08 * s)", 10));
  EXPECT_EQ(warmup("1", 4000), warmup("1", 10));
}

TEST_F(WarmupTest, FindsTheFewDirectionsThatMatterAmongMany) {
  const SampleResult result = run(R"(
    parameters { real mu; vector[300] z; }
    model { mu ~ normal(0, 1); z ~ normal(mu, 0.1); })");
  EXPECT_TRUE(result.verdict.converged);
  expect_moments(result, "mu", 0, 1);
  EXPECT_GE(result.metric_rank, 1);
  EXPECT_LE(result.metric_rank, 12);
  EXPECT_LT(mean_steps(result), 20);
}

TEST_F(WarmupTest, UsesAGivenMetricAndStep) {
  SampleOptions options = on_cpu();
  options.metric = MetricKind::given;
  options.metric_values["inv_metric"] = {{3, 3}, {1e4, 1e4, 0, 1e4, 1e4 + 2, 0, 0, 0, 1e-8}};
  options.init_values = {{"a", {{}, {1000}}}, {"b", {{}, {1000}}}, {"c", {{}, {3}}}};
  options.step_size = 0.9;
  options.warmup = 5;
  const SampleResult result = run(narrow_ridge, options);
  EXPECT_EQ(result.step_size, 0.9);
  EXPECT_LT(mean_steps(result), 7);
  expect_moments(result, "b", 1000, 100);

  options.metric_values["inv_metric"].values[4] = 9000;
  EXPECT_TRUE(mentions(refusal(narrow_ridge, options), "positive definite"));
  options.metric_values["inv_metric"] = {{2}, {1, 1}};
  EXPECT_TRUE(mentions(refusal(narrow_ridge, options), "vector of 3"));
}

TEST_F(WarmupTest, ReachesTheTargetAcceptance) {
  for (const double target : {0.65, 0.95}) {
    SampleOptions options = on_cpu(64);
    options.target_accept = target;
    const std::vector<double> rates = run(narrow_ridge, options).stats.acceptance_rate;
    double sum = 0;
    for (const double rate : rates) sum += rate;
    EXPECT_NEAR(sum / static_cast<double>(rates.size()), target, 0.3 * (1 - target));
  }
}

TEST_F(WarmupTest, RestartsChainsThatAreStuckWhereThereIsNoMass) {
  for (const int chains : {7, 16, 512}) {
    const SampleResult result = run(false_mode, on_cpu(chains));
    EXPECT_TRUE(result.verdict.converged) << chains;
    EXPECT_GT(result.restarted_chains, 0);
    expect_moments(result, "x", 3, 0.1);
  }
}

TEST_F(WarmupTest, LeavesAWideModeOfLowDensityAloneAndFailsTheRun) {
  for (std::uint32_t seed = 1; seed <= 3; ++seed) {
    const SampleResult result = run(R"(
      parameters { real x; vector[20] z; }
      model {
        target += log_sum_exp(normal_lpdf(x | -3, 0.1) + normal_lpdf(z | 0, 1),
                              normal_lpdf(x | 3, 0.1) + normal_lpdf(z | 0, 50));
      })",
                                    on_cpu(16, seed));
    EXPECT_FALSE(result.verdict.converged);
    EXPECT_EQ(result.restarted_chains, 0);
  }
}

TEST_F(WarmupTest, SplitsTheStepOnlyWhereThereAreDivergences) {
  const std::string soft_wall = R"(
    parameters { real x; }
    model { x ~ normal(0, 1); target += -exp(5 * (x - 1.5)); })";
  for (const char* sampler : {"nuts", "chees", "hmc"}) {
    SCOPED_TRACE(sampler);
    SampleOptions options = on_cpu();
    options.sampler = sampler;
    EXPECT_FALSE(run("parameters { vector[5] x; } model { x ~ std_normal(); }", options).has_adaptive_step);
    const SampleResult adaptive = run(soft_wall, options);
    EXPECT_TRUE(adaptive.has_adaptive_step);
    EXPECT_TRUE(adaptive.verdict.converged);
    options.step_size = adaptive.step_size;
    EXPECT_FALSE(run(soft_wall, options).verdict.converged);
  }
}

TEST_F(WarmupTest, SurvivesARegionOfNaNs) {
  const SampleResult result = run(R"(
    parameters { real x; }
    model { x ~ normal(0, 1); if (x < 0) target += not_a_number(); })");
  expect_moments(result, "x", std::sqrt(2 / M_PI), std::sqrt(1 - 2 / M_PI));
}

TEST_F(WarmupTest, TinyWarmupsAreExactAndHarmless) {
  for (const int warmup : {0, 1, 2, 3, 5, 13}) {
    SampleOptions options = on_cpu(7);
    options.warmup = warmup;
    options.draws = 1000;
    const SampleResult result = run("parameters { vector[3] x; } model { x ~ normal(1, 2); }", options);
    EXPECT_EQ(result.warmup, warmup);
    EXPECT_EQ(result.draws, 1000);
    expect_moments(result, "x[2]", 1, 2);
  }
}

TEST_F(WarmupTest, OneChainIsEnough) {
  const SampleResult result = run(narrow_ridge, on_cpu(1));
  EXPECT_TRUE(result.verdict.converged);
  expect_moments(result, "b", 1000, 100);
}

}  // namespace
}  // namespace warpfrog
