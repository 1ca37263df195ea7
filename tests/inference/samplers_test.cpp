// What every sampler must do, and what is particular to each.
#include <array>
#include <cmath>
#include <numeric>

#include <set>

#include "host/support/option_text.hpp"
#include "kernels/random/philox.hpp"
#include "tests/inference/run.hpp"

namespace warpfrog {
namespace {

// Far from the starts, with scales of 100 and 0.001, a correlation of 0.9999, a skew and a false mode.
const std::string awkward = R"(
  parameters { real a; real b; real c; real<lower=0> d; }
  model {
    a ~ normal(300, 100);
    b ~ normal(a, 1.4142);
    target += log_sum_exp(normal_lpdf(c | 1, 0.001), normal_lpdf(c | -1, 0.001) - 200);
    d ~ gamma(3, 1);
  })";

Model normal_with(const std::vector<double>& sd) {
  static const Program program = Program::from_text(R"(
    data { int N; vector[N] sd; }
    parameters { vector[N] x; }
    model { x ~ normal(0, sd); })");
  const int size = static_cast<int>(sd.size());
  return {program, {{"N", {{}, {1.0 * size}}}, {"sd", {{size}, sd}}}, 1};
}

SampleOptions by(const std::string& sampler, std::uint32_t seed = 1) {
  SampleOptions options = on_cpu(sampler == "slice" ? 32 : 16, seed);
  options.sampler = sampler;
  return options;
}

template <class Numbers>
double mean_of(const Numbers& numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), 0.0) / static_cast<double>(numbers.size());
}

// Simulation-based calibration (Talts et al. 2018). Where the truth comes from the prior and the data from
// the truth, its rank among the posterior draws is uniform. Returns the largest departure from that, in
// standard errors, of the ranks' means and spreads. A `power` above 1 is the bias of a sampler that rejects
// too much.
double calibration_error(const std::string& sampler, double power, int replications) {
  static const Program program = Program::from_text(R"(
    data { vector[4] y; real power; }
    parameters { real mu; real log_sigma; }
    model {
      target += power * (normal_lpdf(mu | 0, 1) + normal_lpdf(log_sigma | 0, 0.5));
      target += power * normal_lpdf(y | mu, exp(log_sigma));
    })");
  RandomStream random(7, 0, 0);
  std::array<double, 6> sums{};
  for (int replication = 0; replication < replications; ++replication) {
    const double true_mu = random.normal(), true_log_sigma = 0.5 * random.normal();
    std::vector<double> y(4);
    for (double& value : y) value = true_mu + std::exp(true_log_sigma) * random.normal();
    // Of the parameters and of the joint density, which sees biases that they hide.
    const auto quantities = [&](double mu, double log_sigma) {
      double joint = -mu * mu / 2 - 2 * log_sigma * log_sigma;
      for (const double value : y) joint -= log_sigma + std::pow((value - mu) / std::exp(log_sigma), 2) / 2;
      return std::array{mu, log_sigma, joint};
    };

    SampleOptions options = by(sampler, replication);
    options.chains = 16;
    options.draws = 4;
    options.thin = 20;
    const SampleResult result =
        sample(Model(program, {{"y", {{4}, y}}, {"power", {{}, {power}}}}, 1), options);
    const auto mu = draws_of(result, "mu"), log_sigma = draws_of(result, "log_sigma");
    for (std::size_t k = 0; k < 3; ++k) {
      double below = random.uniform();
      for (std::size_t i = 0; i < mu.size(); ++i) {
        below += quantities(mu[i], log_sigma[i])[k] < quantities(true_mu, true_log_sigma)[k];
      }
      const double rank = below / static_cast<double>(mu.size() + 1);
      sums[2 * k] += (rank - 0.5) * std::sqrt(12);
      sums[2 * k + 1] += (std::abs(2 * rank - 1) - 0.5) * std::sqrt(12);
    }
  }
  double worst = 0;
  for (const double sum : sums) worst = std::max(worst, std::abs(sum) / std::sqrt(replications));
  return worst;
}

class EachSampler : public NeedsHostCompiler, public testing::WithParamInterface<std::string> {};

INSTANTIATE_TEST_SUITE_P(, EachSampler, testing::Values("nuts", "chees", "hmc", "metropolis", "slice"),
                         [](const auto& test) { return test.param; });

TEST_P(EachSampler, IsCalibratedUnlessABiasIsPlanted) {
  constexpr double limit = 3.5;
  EXPECT_LT(calibration_error(GetParam(), 1, 200), limit);
  EXPECT_GT(calibration_error(GetParam(), 2, 100), limit);
}

// Ranks are too coarse to show a bias of a percent, which a wrong acceptance rule might leave.
TEST_P(EachSampler, IsExactOverALongRun) {
  SampleOptions options = by(GetParam());
  options.ess = 50'000;
  const SampleResult result = sample(normal_with({1, 3}), options);
  EXPECT_TRUE(result.verdict.converged);
  expect_moments(result, "x[1]", 0, 1);
  expect_moments(result, "x[2]", 0, 3);
}

TEST_P(EachSampler, WarmsUpOnAnAwkwardPosteriorAlikeAtAnyThreadCount) {
  SampleOptions options = by(GetParam());
  options.threads = 1;
  const SampleResult result = run(awkward, options);
  EXPECT_TRUE(result.verdict.converged);
  expect_moments(result, "b", 300, 100);
  expect_moments(result, "c", 1, 0.001);
  expect_moments(result, "d", 3, std::sqrt(3));
  options.threads = 3;
  EXPECT_EQ(run(awkward, options).values, result.values);
}

TEST_P(EachSampler, CountsAreExactAndStatisticsItsOwn) {
  const std::string& name = GetParam();
  for (const int warmup : {0, 3, 1001}) {
    SampleOptions options = by(name);
    options.warmup = warmup;
    options.draws = 7;
    const SampleResult result = sample(normal_with({1, 2, 3}), options);
    EXPECT_EQ(result.warmup, warmup);
    EXPECT_EQ(result.draws, 7);
    EXPECT_EQ(result.thin, 1);
    EXPECT_EQ(result.stats.tree_depth.empty(), name != "nuts");
    EXPECT_EQ(result.stats.energy.empty(), name == "metropolis" || name == "slice");
    EXPECT_EQ(result.stats.acceptance_rate.empty(), name == "slice");
  }
}

using Samplers = NeedsHostCompiler;

// Two chains, far out, with the posterior's own covariance as the metric.
SampleOptions as_told(const std::string& sampler, double step_size) {
  SampleOptions options = by(sampler);
  options.chains.reset();
  options.warmup = 0;
  options.draws = 1;
  options.step_size = step_size;
  options.metric = MetricKind::given;
  options.metric_values["inv_metric"] = {{2}, {1, 1e4}};
  options.init_values["x"] = {{2, 2}, {20, 2000, -30, 1000}};
  return options;
}

TEST_F(Samplers, StartWhereTheyAreToldWithTheStepThatTheyAreGiven) {
  for (const std::string name : {"nuts", "hmc", "metropolis"}) {
    SampleOptions options = as_told(name, 1e-9);
    const SampleResult result = sample(normal_with({1, 100}), options);
    const std::vector<double> starts = {20, -30, 2000, 1000};
    ASSERT_EQ(result.values.size(), starts.size());
    for (std::size_t i = 0; i < starts.size(); ++i)
      EXPECT_NEAR(result.values.by_column()[i], starts[i], 1e-3) << name;
    EXPECT_EQ(result.stats.step_size, std::vector(2, 1e-9));
  }
}

// Whatever its momentum, half a period of a normal ends at the mirror image of the start.
TEST_F(Samplers, HmcTakesExactlyTheStepsThatItIsGiven) {
  SampleOptions options = as_told("hmc", M_PI / 500);
  options.steps = 500;
  const SampleResult result = sample(normal_with({1, 100}), options);
  EXPECT_EQ(result.stats.n_steps, std::vector(2, 500));
  const std::vector<double> mirrored = {-20, 30, -2000, -1000};
  for (std::size_t i = 0; i < mirrored.size(); ++i)
    EXPECT_NEAR(result.values.by_column()[i] / mirrored[i], 1, 1e-4);
}

TEST_F(Samplers, CheesFitsOneTrajectoryToTheWidestDirection) {
  for (const double widest : {1.0, 30.0}) {
    SampleOptions options = by("chees");
    options.metric = MetricKind::given;
    options.metric_values["inv_metric"] = {{8}, std::vector(8, 1.0)};
    options.warmup = 300;
    options.draws = 200;
    const SampleResult result = sample(normal_with({widest, 1, 1, 1, 1, 1, 1, 1}), options);
    const std::vector<int>& steps = result.stats.n_steps;
    // The criterion peaks where the mean time is 1.1 sd.
    EXPECT_NEAR(std::log(mean_of(steps) * result.step_size / (1.1 * widest)), 0, 0.6);
    EXPECT_TRUE(std::equal(steps.begin() + 200, steps.end(), steps.begin())) << "chains must work alike";
    EXPECT_GT(std::set(steps.begin(), steps.end()).size(), 1);
  }
}

TEST_F(Samplers, ThoseWithoutGradientsWorkWhereThereIsNone) {
  const std::string kinked = "parameters { real x; } model { x ~ normal(1, 2); target += cbrt(x - x); }";
  EXPECT_TRUE(mentions(refusal(kinked), "gradient"));
  for (const std::string name : {"metropolis", "slice"}) expect_moments(run(kinked, by(name)), "x", 1, 2);
}

TEST_P(EachSampler, ComposesWithIntegerParameters) {
  const SampleResult result = run(R"(
    parameters { real x; int<lower=0, upper=1> k; }
    model { k ~ bernoulli(0.3); x ~ normal(2 * k, 1); })",
                                  by(GetParam()));
  EXPECT_TRUE(result.verdict.converged);
  expect_moments(result, "k", 0.3, std::sqrt(0.21));
  expect_moments(result, "x", 0.6, std::sqrt(1 + 4 * 0.21));
}

// A random walk is slow to fill the wide mode, and until it has, its chains look like stragglers.
TEST_F(Samplers, AWideModeIsNotAbandonedWithoutGradients) {
  SampleOptions options = by("metropolis");
  options.warmup = 5000;
  options.draws = 100;
  const SampleResult result = run(R"(
    parameters { real x; vector[20] z; }
    model {
      target += log_sum_exp(normal_lpdf(x | -3, 0.1) + normal_lpdf(z | 0, 1),
                            normal_lpdf(x | 3, 0.1) + normal_lpdf(z | 0, 50));
    })",
                                  options);
  EXPECT_GT(std::ranges::max(draws_of(result, "x")), 2);
  EXPECT_LT(std::ranges::min(draws_of(result, "x")), -2);
}

TEST_F(Samplers, WalkersThatStartOnALineLeaveIt) {
  SampleOptions options = by("slice");
  DataVariable& starts = options.init_values["x"] = {{96, 2}};
  options.chains = 96;
  for (int i = 0; i < 2 * 96; ++i) starts.values.push_back(std::floor(i / 2.0) / 48);
  const SampleResult result = sample(normal_with({1, 1}), options);
  const auto x = draws_of(result, "x[1]"), y = draws_of(result, "x[2]");
  const auto count = static_cast<double>(x.size());
  EXPECT_NEAR(std::inner_product(x.begin(), x.end(), y.begin(), 0.0) / count, 0, 4 / std::sqrt(options.ess));
  EXPECT_EQ(result.walkers, 48);
  EXPECT_EQ(result.superchains, 2);
}

TEST_F(Samplers, SlowOnesAreThinnedOrGivenLonger) {
  SampleOptions options = by("metropolis");
  options.chains = 8;
  options.ess = 200;
  const Model model = normal_with(std::vector(40, 1.0));
  const SampleResult thinned = sample(model, options);
  EXPECT_TRUE(thinned.verdict.converged);
  EXPECT_EQ(thinned.thin, 82);
  options.thin = 4;
  const SampleResult longer = sample(model, options);
  EXPECT_TRUE(longer.verdict.converged);
  EXPECT_GT(longer.draws, 500);
}

TEST(SamplerOptions, ThoseThatDoNotApplyAreRefusedByName) {
  const std::string program = "parameters { vector[3] x; } model { x ~ normal(0, 1); }";
  EXPECT_TRUE(
      mentions(spelt(refusal(program, {.sampler = "chees", .max_depth = 10})), "--max-depth does not apply"));
  EXPECT_TRUE(mentions(spelt(refusal(program, {.sampler = "chees", .steps = 3})), "--steps does not apply"));
  EXPECT_TRUE(mentions(spelt(refusal(program, {.sampler = "hmc", .steps = 0})), "--steps must be"));
  EXPECT_TRUE(mentions(refusal(program, {.sampler = "slice", .target_accept = 0.5}), "--target-accept"));
  EXPECT_TRUE(mentions(refusal(program, {.sampler = "slice", .metric = MetricKind::dense}), "--metric"));
  EXPECT_TRUE(mentions(refusal(program, {.sampler = "slice", .chains = 6}), "at least 8"));
  EXPECT_TRUE(mentions(refusal(program, {.sampler = "slice", .chains = 9}), "even"));
  const Data two_starts = {{"x", {{2, 3}, std::vector(6, 0.0)}}};
  EXPECT_TRUE(mentions(refusal(program, {.chains = 3, .init_values = two_starts}), "starts for 2 chains"));
}

TEST_F(Samplers, AChainWhoseOwnStartIsInvalidIsNamed) {
  SampleOptions options = by("nuts");
  options.chains = 2;
  options.init_values["x"] = {{2, 1}, {0, 1e200}};
  try {
    sample(normal_with({1}), options);
    FAIL();
  } catch (const UserError& error) {
    EXPECT_TRUE(mentions(error.what(), "for chain 2"));
  }
}

}  // namespace
}  // namespace warpfrog
