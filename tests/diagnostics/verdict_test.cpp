#include "diagnostics/verdict.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "tests/diagnostics/simulate.hpp"

namespace warpfrog {
namespace {

// The last variable is the log density, and the first `derived` are not parameters.
Verdict verdict_of(const Simulated& run, RunEvidence evidence = {}, std::size_t derived = 0) {
  const std::vector<Summary> summaries = summarize(run.view());
  std::vector<NamedSummary> variables;
  for (std::size_t v = 0; v + 1 < run.variables; ++v) {
    variables.push_back({"x[" + std::to_string(v + 1) + "]", v >= derived, summaries[v]});
  }
  evidence.chains = run.chains;
  evidence.draws = run.draws;
  evidence.log_density = summaries.back();
  return judge(variables, evidence);
}

std::string text_of(const Verdict& verdict) {
  std::string text;
  for (const std::string& warning : verdict.warnings) text += warning + "\n";
  return text;
}

void expect_says(const Verdict& verdict, bool converged, std::initializer_list<const char*> phrases) {
  const std::string text = text_of(verdict);
  EXPECT_EQ(verdict.converged, converged) << text;
  for (const char* phrase : phrases)
    EXPECT_NE(text.find(phrase), std::string::npos) << phrase << " is not in: " << text;
}

Simulated many_short_chains() { return {3, 2048, 50, 1.0 / 3, 1}; }

TEST(Verdict, FailsChainsThatNeverMove) {
  Simulated run = many_short_chains();
  run.transform(0, [&](double, std::size_t chain, auto) { return run.at(0, chain, 0); });
  const Verdict verdict = verdict_of(run);
  expect_says(verdict, false, {"no movement of x[1]", "2048 of 2048"});
  EXPECT_FALSE(verdict.draws_needed);
}

TEST(Verdict, FailsOneChainFrozenAtATypicalPoint) {
  Simulated run = many_short_chains();
  run.transform(1, [](double x, std::size_t chain, auto) { return chain == 9 ? 0.67 : x; });
  expect_says(verdict_of(run), false, {"x[2] (in 1 of 2048 chains)"});
}

TEST(Verdict, FailsAParameterThatNeverLeavesItsStart) {
  Simulated run(3, 1, 1000, 0, 2);
  run.transform(0, [](double, auto, auto) { return 0.37; });
  expect_says(verdict_of(run), false, {"no movement of x[1]"});
  for (const std::size_t v : {0, 1, 2}) run.transform(v, [](double, auto, auto) { return 0; });
  expect_says(verdict_of(run), false, {"No parameter ever moved"});
}

TEST(Verdict, FailsChainsSplitBetweenModes) {
  for (const double gap : {0.6, 10.0}) {
    Simulated run = many_short_chains();
    Simulated sides(1, 2048, 1, 0, 3);
    run.transform(1,
                  [&](double x, std::size_t chain, auto) { return sides.at(0, chain, 0) > 0 ? x + gap : x; });
    const Verdict verdict = verdict_of(run);
    expect_says(verdict, false, {"disagree about x[2]"});
    EXPECT_EQ(verdict.draws_needed, 100);
  }
}

TEST(Verdict, GivesUpOnLongChainsThatStayInTheirModes) {
  Simulated run(2, 8, 1000, 0.2, 4);
  run.transform(0, [](double x, std::size_t chain, auto) { return x + 10.0 * (chain % 2); });
  const Verdict verdict = verdict_of(run);
  expect_says(verdict, false, {"several modes"});
  EXPECT_FALSE(verdict.draws_needed);
}

TEST(Verdict, FailsOneOutlyingChainAmongThousands) {
  const auto with_outlier = [](std::size_t variable, double shift, double scale) {
    Simulated run = many_short_chains();
    run.transform(variable,
                  [=](double x, std::size_t chain, auto) { return chain == 1233 ? shift + scale * x : x; });
    return verdict_of(run);
  };
  expect_says(with_outlier(0, 2.5, 1), false, {"x[1] (chain 1234)"});
  expect_says(with_outlier(0, -1e6, 1), false, {"x[1] (chain 1234)"});
  expect_says(with_outlier(1, 0, 5), false, {"x[2] (the spread of chain 1234)"});
  expect_says(with_outlier(1, 0, 0.05), false, {"x[2] (the spread of chain 1234)"});
  expect_says(with_outlier(2, -20, 1), false, {"the log density (chain 1234)"});
}

TEST(Verdict, FailsOneOfFourChainsThatIsHalfAnSdAway) {
  Simulated run(2, 4, 1000, 0.3, 5);
  run.transform(0, [](double x, std::size_t chain, auto) { return chain == 2 ? x + 0.5 : x; });
  expect_says(verdict_of(run), false, {"x[1]"});
}

TEST(Verdict, FailsDrift) {
  Simulated run = many_short_chains();
  run.transform(0, [](double x, auto, std::size_t draw) { return x + 0.5 * std::exp(draw / -10.0); });
  expect_says(verdict_of(run), false, {"drifting in x[1]", "--warmup"});
  Simulated single(2, 1, 2000, 0, 6);
  single.transform(0, [](double x, auto, std::size_t draw) { return x + draw / 2000.0; });
  expect_says(verdict_of(single), false, {"x[1]"});
}

TEST(Verdict, FailsManyChainsThatHaveNotEachMixed) {
  const Verdict verdict = verdict_of({2, 2048, 50, 0.8, 7});
  expect_says(verdict, false, {"x[1]"});
  EXPECT_GE(verdict.draws_needed, 100);
  expect_says(verdict_of({2, 2048, 50, 0.999, 8}), false, {"x[1]"});
  expect_says(verdict_of({2, 2048, 5, 0, 9}), false, {"too short to judge"});
}

TEST(Verdict, AsksForTheDrawsThatReachTheTarget) {
  const RunEvidence evidence{.ess_target = 4000};
  const Verdict verdict = verdict_of({3, 8, 500, 0.5, 10}, evidence);
  expect_says(verdict, false, {"too few effective draws", "4000"});
  ASSERT_TRUE(verdict.draws_needed);
  EXPECT_LT(*verdict.draws_needed, 2200);  // 1,500 reach it on average
  EXPECT_TRUE(verdict_of({3, 8, *verdict.draws_needed, 0.5, 10}, evidence).converged);
}

TEST(Verdict, JudgesDivergencesByTheirRate) {
  expect_says(verdict_of(many_short_chains(), {.divergences = 16, .step_excess = 1}), true, {"16 of 102400"});
  const Verdict funnel = verdict_of(many_short_chains(), {.divergences = 400});
  expect_says(funnel, false, {"may be missed", "--target-accept"});
  EXPECT_FALSE(funnel.draws_needed);
  const Simulated small(2, 4, 1000, 0, 11);
  expect_says(verdict_of(small, {.divergences = 3, .step_excess = 1}), true, {"diverged"});
  expect_says(verdict_of(small, {.divergences = 16, .step_excess = 1}), false, {"a jump in the density"});
}

TEST(Verdict, ToleratesFewerDivergencesInSlowChains) {
  expect_says(verdict_of({2, 16, 2000, 0, 11}, {.divergences = 30, .step_excess = 1}), true, {"diverged"});
  expect_says(verdict_of({2, 16, 2000, 0.93, 11}, {.divergences = 30, .step_excess = 1}), false,
              {"may be missed"});
}

TEST(Verdict, ExcusesDivergencesOnlyOnEvidence) {
  const Simulated run(2, 4, 4000, 0, 11);
  expect_says(verdict_of(run, {.divergences = 1}), false, {"Even a few"});
  expect_says(verdict_of(run, {.divergences = 1, .step_excess = 1}), true, {"A probe", "99.9%"});
  expect_says(verdict_of(run, {.divergences = 1, .step_excess = 5}), false, {"5 times too long"});
  expect_says(verdict_of(run, {.step_excess = 5}), false, {"5 times too long"});
  const Verdict unreached = verdict_of(run, {.step_excess = 1, .stiff_draws = 2, .expected_stiff_draws = 30});
  expect_says(unreached, false, {"seldom reach"});
  EXPECT_GT(unreached.draws_needed, 4000);
}

TEST(Verdict, JudgesAnAdaptiveStepByItsShortestSubstep) {
  const Simulated run(2, 4, 4000, 0, 11);
  expect_says(verdict_of(run, {.step_excess = 40, .max_halvings = 10}), true, {});
  expect_says(verdict_of(run, {.step_excess = 40, .max_halvings = 3}), false, {"5 times too long"});
  expect_says(verdict_of(run, {.divergences = 99, .step_excess = 40, .max_halvings = 10}), false,
              {"may be missed", "Reparameterise"});
}

TEST(Verdict, FailsALowEBfmi) {
  const Simulated run(2, 4, 4000, 0, 11);
  expect_says(verdict_of(run, {.e_bfmi = {0.2, 0.25, 0.31, 0.18}}), false, {"3 of 4 chains"});
  expect_says(verdict_of(run, {.e_bfmi = {0.9, 1.1, 0.8, 0.7}}), true, {});
}

TEST(Verdict, AdvisesOnlyWhatTheProgramAndTheOptionsLack) {
  const Simulated run(2, 4, 1000, 0, 11);
  expect_says(verdict_of(run, {.step_excess = 5, .program = ProgramTraits{.centred = {"theta"}}}), false,
              {"Write theta in the non-centred form", "--target-accept"});
  const std::string text = text_of(verdict_of(run, {.max_depth_hits = 1000,
                                                    .step_excess = 5,
                                                    .has_fixed_step = true,
                                                    .has_dense_metric = true,
                                                    .program = ProgramTraits()}));
  EXPECT_NE(text.find("--step-size"), std::string::npos) << text;
  for (const char* phrase : {"centred", "--target-accept", "dense"})
    EXPECT_EQ(text.find(phrase), std::string::npos) << text;
}

TEST(Verdict, FailsADisagreementInADerivedQuantity) {
  for (const bool is_discrete : {false, true}) {
    for (const std::size_t apart : {1, 5}) {
      Simulated run(3, 16, 200, 0.2, 19);
      run.transform(0, [&](double x, std::size_t chain, auto) {
        const double shifted = chain < apart ? x + 6 : x;
        return is_discrete ? std::round(shifted) : shifted;
      });
      expect_says(verdict_of(run, {}, 1), false, {"x[1]"});
    }
  }
}

TEST(Verdict, PassesTensOfThousandsOfHealthyOutputs) {
  constexpr std::size_t derived = 20000;
  Simulated run(derived + 2, 4, 64, 0.2, 20);
  for (std::size_t v = 0; v < derived; v += 4) {
    run.transform(v, [](double x, auto, auto) { return x > 2.5; });
    run.transform(v + 1, [](double x, auto, auto) { return std::fmax(x - 2, 0); });
  }
  expect_says(verdict_of(run, {.ess_target = 50}, derived), true, {});
}

TEST(Verdict, FailsNonFiniteParameters) {
  for (const double value : {undefined, HUGE_VAL}) {
    Simulated run(2, 4, 500, 0, 12);
    run.at(0, 1, 2) = value;
    expect_says(verdict_of(run), false, {"infinite or NaN for x[1]"});
  }
}

TEST(Verdict, PassesConstantsLabelsAndDerivedNaNs) {
  for (Simulated run : {Simulated(8, 2048, 50, 0.3, 13), Simulated(8, 4, 1000, 0.3, 14)}) {
    run.at(0, 1, 2) = undefined;
    run.transform(1, [](double, auto, auto) { return 2.5; });
    run.transform(2, [](double, auto, auto) { return 1; });
    run.transform(3, [](double x, auto, auto) { return x > 0; });
    run.transform(4, [](double x, auto, auto) { return x > 3; });
    run.transform(5, [](double, std::size_t chain, std::size_t draw) { return chain == 1 && draw == 7; });
    expect_says(verdict_of(run, {}, 2), true, {"NaN for x[1]"});
  }
}

TEST(Verdict, PassesARunWithoutParameters) {
  const Verdict verdict = verdict_of({3, 4, 5, 0, 15}, {}, 2);
  EXPECT_TRUE(verdict.converged && verdict.warnings.empty());
}

TEST(Verdict, OnlyWarnsOfInefficiency) {
  const RunEvidence evidence{.max_depth_hits = 1000};
  expect_says(verdict_of({2, 4, 1000, 0, 16}, evidence), true, {"25%", "--max-depth", "--metric dense"});
}

TEST(Verdict, NamesTheWorstVariablesOnly) {
  expect_says(verdict_of({51, 4, 50, 0, 17}), false, {"and 47 more"});
}

TEST(EBfmi, IsTwiceOneLessTheAutocorrelation) {
  const std::vector<double> fractions = e_bfmi(Simulated(1, 3, 20000, 0.8, 18).view());
  ASSERT_EQ(fractions.size(), 3);
  for (const double fraction : fractions) EXPECT_NEAR(fraction, 0.4, 0.04);
}

struct Healthy {
  const char* name;
  std::size_t parameters;
  std::size_t chains;
  std::size_t draws;
  double correlation;
  bool heavy_tails = false;
};

void PrintTo(const Healthy& shape, std::ostream* out) { *out << shape.name; }

class HealthyRuns : public testing::TestWithParam<Healthy> {};

TEST_P(HealthyRuns, PassAtLeast98Of100) {
  const Healthy& shape = GetParam();
  int failed = 0;
  std::string reasons;
  for (int seed = 0; seed < 100; ++seed) {
    Simulated run(shape.parameters + 1, shape.chains, shape.draws, shape.correlation, 100 + seed);
    if (shape.heavy_tails) run.transform(0, [](double x, auto, auto) { return std::sinh(x * x * x); });
    const Verdict verdict =
        verdict_of(run, {.divergences = shape.chains * shape.draws * 16 / 100'000, .step_excess = 1});
    failed += !verdict.converged;
    if (!verdict.converged) reasons += text_of(verdict);
  }
  EXPECT_LE(failed, 2) << reasons;
}

INSTANTIATE_TEST_SUITE_P(
    , HealthyRuns,
    testing::Values(Healthy{"many_short", 1, 2048, 50, 0.38}, Healthy{"autocorrelated", 10, 16, 250, 0.5},
                    Healthy{"one_chain", 5, 1, 2000, 0.3}, Healthy{"four_chains", 5, 4, 500, 0.3},
                    Healthy{"seven_sticky", 2, 7, 2001, 0.9}, Healthy{"antithetic", 5, 8, 250, -0.7},
                    Healthy{"heavy_tails", 1, 64, 100, 0.5, true},
                    Healthy{"many_parameters", 200, 8, 120, 0}),
    testing::PrintToStringParamName());

TEST(Verdict, PassesThousandsOfHealthyParameters) {
  for (const int seed : {1, 2}) expect_says(verdict_of(Simulated(3000, 16, 150, 0.3, seed)), true, {});
}

}  // namespace
}  // namespace warpfrog
