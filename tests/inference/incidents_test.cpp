// Faults, rejections and prints that chains reach.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "host/inference/run_state.hpp"
#include "tests/inference/run.hpp"

namespace warpfrog {
namespace {

SampleOptions briefly(const std::string& device = "cpu") {
  SampleOptions options = on_cpu(8);
  options.device = device;
  options.warmup = 40;
  options.draws = 100;
  options.init_radius = 0.5;
  return options;
}

// `code` is line 2. `limit` is data to the kernel, so every limit shares one.
std::string beyond(double limit, const std::string& code, const std::string& rest = "") {
  return "transformed data { real limit = " + std::to_string(limit) +
         "; vector[40] v = linspaced_vector(40, 0, 1); } parameters { real x; } model { x ~ std_normal();\n" +
         code + "\n}" + rest;
}

std::size_t count_of(const std::string& text, const std::string& words) {
  std::size_t count = 0;
  for (std::size_t at = text.find(words); at != std::string::npos; at = text.find(words, at + 1)) ++count;
  return count;
}

TEST(Faults, StopTheRunOnlyWhereAChainReachesThem) {
  SKIP_FOR(why_no_host_compiler());
  const std::pair<std::string, std::string> faults[] = {
      {"if (x > limit) target += v[41];", "v: index 41 is out of range"},
      {"if (x > limit) target += dot_product(v, [x]');", "dot_product"},
      {"if (x > limit) fatal_error(\"too large\");", "too large"},
      {"target += x * v[40 * (x > limit) + 1];", "index 41"},
      {"int k = 1; while (k < 3 && x > limit) { k += 1; if (k == 3) fatal_error(\"in a loop\"); }",
       "in a loop"}};
  for (const auto& [code, words] : faults) {
    const std::string message = refusal(beyond(1.5, code), briefly());
    EXPECT_TRUE(mentions(message, "model.stan:2:"));
    EXPECT_TRUE(mentions(message, words));
    EXPECT_EQ(refusal(beyond(1e100, code), briefly()), "");
  }
}

TEST(Faults, BehindARejectionAreNotReached) {
  SKIP_FOR(why_no_host_compiler());
  const SampleResult result =
      run(beyond(1, "if (x > limit) reject(\"no\");\ntarget += 0.1 * v[40 * (x > limit) + 1];"), briefly());
  ASSERT_EQ(result.rejections.size(), 1U);
  EXPECT_EQ(result.rejections[0].place, "model.stan:2");
}

TEST(Faults, AreFoundInASolversFunctionAndThroughIntegers) {
  SKIP_FOR(why_no_host_compiler());
  const std::string ode =
      "functions { vector f(real t, vector y, vector v) { return [v[to_int(t) + 1]]'; } }" +
      beyond(1.5, "target += 0.01 * ode_rk45(f, [0]', 0, {x > limit ? 50 : 1}, v)[1, 1];");
  EXPECT_TRUE(mentions(refusal(ode, briefly()), "v: index 41"));
  EXPECT_TRUE(
      mentions(refusal("parameters { int<lower=1, upper=3> k; real x; } model { x ~ normal([0, 1][k], 1); }",
                       briefly()),
               "index 3 is out of range"));
}

const std::string two_rejections =
    beyond(1, "if (x > limit) reject(\"high \", x);\ntarget += 0.001 * normal_lpdf(0 | 0, x + 1.5);");

void expect_two_rejections(const SampleResult& result) {
  ASSERT_EQ(result.rejections.size(), 2U);
  const Rejections &high = result.rejections[0], &low = result.rejections[1];
  EXPECT_EQ(high.place, "model.stan:2");
  EXPECT_GT(std::stod(high.cause.substr(5)), 1);
  EXPECT_EQ(low.place, "model.stan:3");
  EXPECT_TRUE(mentions(low.cause, "normal_lpdf"));
  EXPECT_GT(low.in_warmup, 0U);
  EXPECT_GT(low.in_sampling, 0U);
  // A rejection is the only way for this model to diverge, and under a fixed step it ends its transition.
  EXPECT_EQ(high.in_sampling + low.in_sampling, result.divergences);
  EXPECT_EQ(
      std::ranges::count_if(result.verdict.warnings,
                            [](const std::string& text) { return count_of(text, "at model.stan:") > 0; }),
      2);
}

TEST(Rejections, AreCountedByLineOnAnyNumberOfThreads) {
  SKIP_FOR(why_no_host_compiler());
  SampleOptions options = briefly();
  options.step_size = 0.5;
  options.threads = 1;
  const SampleResult alone = run(two_rejections, options);
  expect_two_rejections(alone);
  options.threads = 3;
  EXPECT_EQ(run(two_rejections, options).verdict.warnings, alone.verdict.warnings);
}

TEST(Rejections, AreSavedWithTheRun) {
  SKIP_FOR(why_no_host_compiler());
  const SampleResult result = run(two_rejections, briefly());
  ChainIncidents restored(*cpu_device());
  restored.restore(decode_run_state(result.state).chains.incidents);
  const std::vector<Rejections> saved = restored.rejections();
  ASSERT_EQ(saved.size(), result.rejections.size());
  EXPECT_EQ(saved[1].cause, result.rejections[1].cause);
  EXPECT_EQ(saved[1].in_sampling, result.rejections[1].in_sampling);
}

TEST(Rejections, AreCountedOnADeviceToo) {
  SKIP_FOR(why_no_host_compiler());
  SampleOptions options = briefly("emulated");
  options.step_size = 0.5;
  expect_two_rejections(run(two_rejections, options));
}

TEST(GeneratedQuantities, ThatFailAreCountedWithTheirCause) {
  SKIP_FOR(why_no_host_compiler());
  // A loop whose length differs by draw sends the second program to the interpreter.
  for (const std::string loop : {"", "for (i in 1:poisson_rng(1)) z += 1;"}) {
    const SampleResult result =
        run(beyond(0, "", "generated quantities {\nreal z = normal_rng(0, x + 1);" + loop + "}"), briefly());
    ASSERT_EQ(result.rejections.size(), 1U);
    EXPECT_EQ(result.rejections[0].place, "model.stan:4");
    EXPECT_TRUE(mentions(result.verdict.warnings.back(), "normal_rng"));
    EXPECT_EQ(result.rejections[0].in_generated_quantities,
              std::ranges::count_if(draws_of(result, "x"), [](double x) { return x <= -1; }));
    EXPECT_TRUE(mentions(
        refusal(beyond(0, "", "generated quantities { real z = v[40 + (x > 1)];" + loop + "}"), briefly()),
        "index 41"));
  }
}

TEST(Print, WritesWhereItIsReachedUpToALimit) {
  SKIP_FOR(why_no_host_compiler());
  const auto printed = [](const std::string& program) {
    testing::internal::CaptureStderr();
    run(program, briefly());
    return testing::internal::GetCapturedStderr();
  };
  const std::string code = "if (x > limit) for (i in 1:10) print(\"beyond \", x > limit);";
  const std::string text = printed(beyond(1, code));
  EXPECT_EQ(count_of(text, "beyond 1\n"), 100U);
  EXPECT_EQ(count_of(text, "limit"), 1U);
  EXPECT_EQ(printed(beyond(1e100, code)), "");
  const std::string draws =
      printed(beyond(0, "", "generated quantities { real z = x; if (x > 2) print(\"large \", z > 2); }"));
  EXPECT_EQ(count_of(draws, "large 1\n"), std::ranges::count_if(draws_of(run(beyond(0, ""), briefly()), "x"),
                                                                [](double x) { return x > 2; }));
}

// The last bit of `x` decides whether it is valid, as rounding does for a nearly singular covariance.
TEST(Starts, ThatRoundingMakesInvalidAreLeft) {
  SKIP_FOR(why_no_host_compiler());
  const SampleResult result = run(
      "parameters { real x; } model { x ~ normal(0.3, 0.7); if (fmod(abs(x) * 2 ^ 52, 2) >= 1) reject(x); }",
      briefly());
  EXPECT_TRUE(std::ranges::all_of(result.stats.lp, [](double lp) { return std::isfinite(lp); }));
}

}  // namespace
}  // namespace warpfrog
