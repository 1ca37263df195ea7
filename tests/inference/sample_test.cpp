#include <cmath>
#include <set>

#include "tests/inference/run.hpp"

namespace warpfrog {
namespace {

using SampleTest = NeedsHostCompiler;

const std::string every_block = R"(
  parameters { real<lower=0> rate; simplex[3] p; }
  transformed parameters { real twice = 2 * rate; }
  model { rate ~ gamma(3, 2); p ~ dirichlet([2, 3, 5]'); }
  generated quantities { real noise = normal_rng(0, 1); })";

TEST_F(SampleTest, RunsUntilTheTargetESS) {
  SampleOptions options = on_cpu();
  options.ess = 5000;
  const SampleResult result = run(every_block, options);
  EXPECT_TRUE(result.verdict.converged);
  for (const NamedSummary& variable : result.summary) {
    if (!variable.is_parameter) continue;
    EXPECT_GE(std::min(variable.summary.ess_bulk, variable.summary.ess_tail), 5000) << variable.name;
  }
  EXPECT_LT(result.chains * result.draws, 25000);
  expect_moments(result, "twice", 3, std::sqrt(3.0));
  expect_moments(result, "p[3]", 0.5, std::sqrt(0.25 / 11));
  expect_moments(result, "noise", 0, 1);
}

TEST_F(SampleTest, ASeedRepeatsItsRunOnAnyNumberOfThreads) {
  SampleOptions options = on_cpu(65);
  options.threads = 1;
  const SampleResult alone = run(every_block, options);
  options.threads = 4;
  const SampleResult shared = run(every_block, options);
  EXPECT_EQ(alone.values, shared.values);
  EXPECT_EQ(alone.stats.energy, shared.stats.energy);
  options.seed = 2;
  EXPECT_NE(run(every_block, options).values.row(0), alone.values.row(0));
}

TEST_F(SampleTest, KeepsWhatIsAskedForAndJudgesEveryParameter) {
  SampleOptions options = on_cpu();
  options.draws = 10;
  const SampleResult all = run(every_block, options);
  options.keep = {"noise", "twice"};
  const SampleResult some = run(every_block, options);
  ASSERT_EQ(some.summary.size(), 2);
  EXPECT_EQ(some.variables.front().name, "twice");
  EXPECT_EQ(some.values, all.values.columns(all.values.width() - 2, 2));
  EXPECT_FALSE(some.verdict.converged);
  options.keep = {"nose"};
  EXPECT_TRUE(mentions(refusal(every_block, options), "`nose`"));
}

TEST_F(SampleTest, ThinningMakesMoreTransitionsForTheSameDraws) {
  SampleOptions options = on_cpu();
  options.warmup = 50;
  options.draws = 200;
  const SampleResult plain = run(every_block, options);
  options.thin = 5;
  const SampleResult thinned = run(every_block, options);
  EXPECT_EQ(thinned.draws, 200);
  EXPECT_GT(thinned.gradients, 3 * plain.gradients);
}

TEST_F(SampleTest, AFewDrawsAreGivenAndNotTrusted) {
  for (const int draws : {1, 2, 3}) {
    SampleOptions options = on_cpu(3);
    options.draws = draws;
    const SampleResult result = run(every_block, options);
    EXPECT_EQ(result.stats.lp.size(), 3 * draws);
    EXPECT_FALSE(result.verdict.converged);
  }
}

TEST_F(SampleTest, AnImproperPosteriorEndsAsNotConverged) {
  SampleOptions options = on_cpu(4);
  options.max_depth = 6;
  EXPECT_FALSE(run("parameters { real a; real b; } model { a ~ normal(0, 1); }", options).verdict.converged);
}

// The loop's length is random, so the second program's generated quantities run in the interpreter.
TEST_F(SampleTest, GeneratedQuantitiesHaveTheirOwnStreamsAndFailAlone) {
  for (const std::string extra : {"", "while (uniform_rng(0, 1) < 0.5) noise += 1;"}) {
    const SampleResult result = run(R"(
      parameters { real x; }
      model { x ~ normal(0, 1); }
      generated quantities { real noise = normal_rng(0, 1); real fragile = exponential_rng(x + 1); )" +
                                    extra + "}");
    const auto x = draws_of(result, "x"), noise = draws_of(result, "noise"),
               fragile = draws_of(result, "fragile");
    std::set<double> distinct;
    std::size_t failures = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      ASSERT_EQ(std::isnan(fragile[i]), x[i] <= -1);
      if (x[i] <= -1) {
        ++failures;
      } else {
        distinct.insert(noise[i]);
      }
    }
    EXPECT_GT(failures, 0);
    EXPECT_EQ(distinct.size() + failures, x.size());
    expect_moments(result, "x", 0, 1);
  }
}

TEST_F(SampleTest, AProgramWithoutParametersOnlyGenerates) {
  const SampleResult result = run("generated quantities { real y = normal_rng(5, 2); }");
  EXPECT_TRUE(result.verdict.converged);
  EXPECT_GE(result.chains * result.draws, 1000);
  expect_moments(result, "y", 5, 2);
}

TEST_F(SampleTest, ExplainsWhyThereIsNoStart) {
  const std::string program =
      "parameters { real x; } model { 1 ~ normal(0, x - 100); target += -square(x - 110); }";
  const std::string message = refusal(program);
  EXPECT_TRUE(mentions(message, "no valid starting point"));
  EXPECT_TRUE(mentions(message, "normal"));
  SampleOptions options = on_cpu();
  options.init_values["x"] = {{}, {105}};
  EXPECT_TRUE(run(program, options).verdict.converged);
}

TEST_F(SampleTest, RefusesBadOptionsByName) {
  EXPECT_TRUE(mentions(refusal(every_block, {.sampler = "gibbs"}), "`gibbs`"));
  EXPECT_TRUE(mentions(refusal(every_block, {.chains = 0}), "--chains"));
  EXPECT_TRUE(mentions(refusal(every_block, {.warmup = -1}), "--warmup"));
  EXPECT_TRUE(mentions(refusal(every_block, {.ess = NAN}), "--ess"));
  EXPECT_TRUE(mentions(refusal(every_block, {.target_accept = 1}), "--target-accept"));
  EXPECT_TRUE(mentions(refusal(every_block, {.max_depth = 31}), "--max-depth"));
  EXPECT_TRUE(mentions(refusal(every_block, {.device = "cpu", .chains = 1 << 20, .draws = 1 << 30}), "GiB"));
}

TEST_F(SampleTest, EvaluatesTheDensity) {
  const Model model(Program::from_text("parameters { real s; } model { 0 ~ normal(0, s); }"), {}, 1);
  const std::vector<PointDensity> points = evaluate_density(model, {{2}, {-1}}, "cpu");
  EXPECT_NEAR(points[0].log_density, -std::log(2 * std::sqrt(2 * M_PI)), 1e-14);
  EXPECT_NEAR(points[0].gradient[0], -0.5, 1e-14);
  EXPECT_EQ(points[1].log_density, -INFINITY);
  EXPECT_THROW(evaluate_density(model, {{1, 2}}, "cpu"), UserError);
}

TEST(ElementNames, RunWithTheLastIndexFastest) {
  EXPECT_EQ(element_names({"L", {2, 2}}), (std::vector<std::string>{"L[1,1]", "L[1,2]", "L[2,1]", "L[2,2]"}));
  EXPECT_TRUE(element_names({"none", {3, 0}}).empty());
}

}  // namespace
}  // namespace warpfrog
