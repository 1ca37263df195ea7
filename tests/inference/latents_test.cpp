// Runs whose latents warm-up standardises.
#include <cmath>

#include "tests/inference/run.hpp"

namespace warpfrog {
namespace {

using LatentsTest = NeedsHostCompiler;
using Names = std::vector<std::string>;

// Its `log_tau` has an sd of 1.5.
constexpr const char* funnel = R"(
  parameters { real log_tau; vector[9] effect; }
  model { log_tau ~ normal(0, 1.5); effect ~ normal(0, exp(log_tau)); })";

TEST_F(LatentsTest, SamplesAFunnelOnEveryBackEndAndKeepsTheModelsLogDensity) {
  for (const char* device : {"cpu", "emulated"}) {
    SampleOptions options = on_cpu();
    options.device = device;
    const SampleResult result = run(funnel, options);
    EXPECT_EQ(result.reparameterised, Names{"effect"});
    EXPECT_TRUE(result.verdict.converged);
    expect_moments(result, "log_tau", 0, 1.5);

    const double log_tau = draws_of(result, "log_tau").back();
    double expected = -std::pow(log_tau / 1.5, 2) / 2 - 9 * log_tau;
    for (std::size_t k = 1; k <= 9; ++k)
      expected -= std::pow(result.values.column(k).back() / std::exp(log_tau), 2) / 2;
    const double constant = -std::log(1.5) - 5 * std::log(2 * M_PI);
    EXPECT_NEAR(result.stats.lp.back(), expected + constant, 1e-8);
  }
}

TEST_F(LatentsTest, AnOptionAStepOrAMetricTurnsItOff) {
  SampleOptions off = on_cpu();
  off.warmup = 100;
  off.draws = 20;
  EXPECT_EQ(run(funnel, off).reparameterised, Names{"effect"});
  SampleOptions stepped = off, with_metric = off;
  off.reparameterise = "off";
  stepped.step_size = 0.1;
  with_metric.metric = MetricKind::given;
  with_metric.metric_values = {{"inv_metric", {{10}, std::vector<double>(10, 1)}}};
  for (const SampleOptions& options : {off, stepped, with_metric})
    EXPECT_EQ(run(funnel, options).reparameterised, Names());
}

// On some seeds, the chains diverge at the funnel's mouth but show no misfit.
TEST_F(LatentsTest, MapsAShallowFunnelWhateverTheSeed) {
  constexpr const char* trials = R"(
    parameters { real mu; real<lower=0> tau; vector[4] log_odds; }
    model {
      mu ~ normal(0, 2);
      tau ~ normal(0, 1);
      log_odds ~ normal(mu, tau);
      {12, 25, 20, 70} ~ binomial_logit({50, 100, 70, 280}, log_odds);
    })";
  SampleOptions options = on_cpu();
  options.draws = 10;
  for (options.seed = 1; options.seed <= 20; ++options.seed)
    EXPECT_FALSE(run(trials, options).reparameterised.empty()) << options.seed;
}

TEST_F(LatentsTest, LeavesAMapUnderWhichAHyperparameterMixesWorse) {
  constexpr const char* floor = R"(
    transformed data { vector[12] y = [0.2, 0.9, -0.1, 0.6, 1.6, 2.4, 1.7, 0.4, 1.3, 0.5, 1.5, 1]'; }
    parameters { real mu; real<lower=0> tau; vector<lower=mu>[12] a; }
    model { mu ~ normal(0, 1); tau ~ normal(0, 1); a - mu ~ exponential(1 / tau); y ~ normal(a, 0.8); })";
  const SampleResult result = run(floor, on_cpu());
  EXPECT_EQ(result.reparameterised, Names());
  EXPECT_TRUE(result.verdict.converged);
}

TEST_F(LatentsTest, MapsAWalkWhoseTimesHaveTies) {
  constexpr const char* walk = R"(
    transformed data {
      vector[40] dt = rep_vector(1, 40), y = 3 * sin(linspaced_vector(40, 0, 12));
      dt[{12, 27}] = [0, 0]';
    }
    parameters { real<lower=0> tau; vector[40] z; }
    model { tau ~ normal(0, 2); z ~ std_normal(); y ~ normal(cumulative_sum(tau * sqrt(dt) .* z), 0.1); })";
  const SampleResult result = run(walk, on_cpu());
  EXPECT_EQ(result.reparameterised, Names{"z"});
  EXPECT_TRUE(result.verdict.converged);
  expect_moments(result, "z[12]", 0, 1);
}

TEST_F(LatentsTest, AModelWithNoHierarchyGetsTheSameDraws) {
  constexpr const char* line = R"(
    parameters { vector[2] b; real<lower=0> sigma; }
    model { sigma ~ exponential(1); [1.2, 1.9, 3.4, 3.8, 5.1, 6.3]' ~ normal(b[1] + b[2] * [1, 2, 3, 4, 5, 6]', sigma); })";
  SampleOptions off = on_cpu();
  off.reparameterise = "off";
  EXPECT_TRUE(run(line).values == run(line, off).values);
}

}  // namespace
}  // namespace warpfrog
