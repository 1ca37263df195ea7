#include <gtest/gtest.h>

#include <cmath>

#include "tests/stan/programs.hpp"

namespace warpfrog::testing {
namespace {

DataVariable given(std::vector<int> dims, Numbers values) {
  return {std::move(dims), std::move(values), "d.json"};
}

TEST(Data, ArrivesByRowsAndLeavesByRows) {
  const Model model = model_of(
      "data { matrix[2, 3] m; array[2] tuple(int, vector[1]) t; vector[0] none; }"
      "generated quantities { real x = m[1, 2]; matrix[3, 2] flipped = m'; real y = t[2].1 + t[1].2[1]; }",
      {{"m", given({2, 3}, {1, 2, 3, 4, 5, 6})},
       {"t.1", given({2}, {10, 20})},
       {"t.2", given({2, 1}, {0.5, 0.25})}});
  EXPECT_EQ(faithful_outputs(model, {}), (Numbers{2, 1, 4, 2, 5, 3, 6, 20.5}));
}

TEST(Data, FaultsNameTheFileTheElementAndTheValue) {
  const std::string text = "data { array[2, 2] int<lower=0> counts; }";
  const auto counts = [](double x) { return Data{{"counts", given({2, 2}, {1, 1, x, 1})}}; };
  expect_refusal(text, "d.json: counts[2, 1] is 2.5, but must be an integer", counts(2.5));
  expect_refusal(text, "is 4294967301, but must be an integer that fits in 32 bits", counts(4294967301));
  expect_refusal(text, "d.json: counts[2, 1] is -3", counts(-3));
  expect_refusal(text, "d.json: 'counts' is of size [4], but is declared to be of size [2, 2]",
                 {{"counts", given({4}, {1, 1, 1, 1})}});
  expect_refusal(text, "'counts' is missing from d.json; did you mean 'count'?", {{"count", given({}, {1})}});
  expect_refusal(text, "it is text", {{"counts", {{}, {}, "d.json", "it is text"}}});
}

TEST(Data, IsObservedOnTheLeftOfADistribution) {
  const Model model = model_of(
      "functions { real f(real c, real v) { return normal_lpdf(v | c, 1); } } data { real x; vector[1] y; "
      "real z; }model { y[1] ~ normal(x, 1); target += f(x, z); }",
      {{"x", given({}, {1})}, {"y", given({1}, {1})}, {"z", given({}, {1})}});
  EXPECT_EQ(model.data_variables()[0].role, Variable::Role::constant_data);
  EXPECT_EQ(model.data_variables()[1].role, Variable::Role::observed_data);
  EXPECT_EQ(model.data_variables()[2].role, Variable::Role::observed_data);
}

TEST(Program, ListsDeclarationsAsWritten) {
  const auto list =
      Program::from_text("data { int K; array[K - 1] int<upper=K> g; } parameters { cov_matrix[K] S; }")
          .declarations();
  ASSERT_EQ(list.size(), 3U);
  EXPECT_EQ(list[1].sizes, std::vector<std::string>{"K - 1"});
  EXPECT_EQ(list[1].upper, "K");
  EXPECT_TRUE(list[1].is_data && list[1].is_integer && !list[2].is_data);
  EXPECT_EQ(list[2].sizes, (std::vector<std::string>{"K", "K"}));
}

TEST(Parameters, ArraysOfTuplesAreUnconstrainedEntryByEntry) {
  const Model model = model_of("parameters { array[2] tuple(real<lower=1>, vector[2]) t; simplex[3] s; }");
  ASSERT_EQ(model.dimension(), 8);
  EXPECT_EQ(model.output_variables()[1].name, "t.2");
  EXPECT_EQ(model.output_variables()[1].dims, (std::vector<int>{2, 2}));
  const Numbers outputs = faithful_outputs(model, {0, 1, 2, 0, 3, 4, 0, 0});
  EXPECT_EQ(Numbers(outputs.begin(), outputs.begin() + 6), (Numbers{2, 2, 1, 2, 3, 4}));
}

TEST(Parameters, UnconstrainKeepsWhatIsNotNamed) {
  const Model model = model_of("parameters { real a; real<lower=a> b; matrix[2, 2] m; }");
  Numbers point = {3, 9, 9, 9, 9, 9};
  model.unconstrain({{"b", given({}, {4})}, {"m", given({2, 2}, {1, 2, 3, 4})}}, point);
  EXPECT_EQ(point, (Numbers{3, 0, 1, 3, 2, 4}));
  EXPECT_THROW(model.unconstrain({{"b", given({}, {2})}}, point), UserError);
  EXPECT_THROW(model.unconstrain({{"b", given({}, {3})}}, point), UserError);
}

TEST(Parameters, BoundsOnTransformedParametersReject) {
  const Model model = model_of("parameters { real a; } transformed parameters { real<upper=1> b = 2 * a; }");
  EXPECT_EQ(density(model, {0.4}), 0);
  EXPECT_EQ(density(model, {0.6}), -HUGE_VAL);
}

TEST(Outputs, DrawsDependOnTheStreamAndTransformedDataDoesNot) {
  const Model model = model_of(
      "transformed data { real t = normal_rng(0, 1); } generated quantities { real u = t;"
      "int k = categorical_rng([0.5, 0.5]'); real x = normal_rng([-9, 9][k], 1); }");
  const Numbers first = faithful_outputs(model, {}, 1), second = faithful_outputs(model, {}, 2);
  EXPECT_EQ(first[0], second[0]);
  EXPECT_NE(first[2], second[2]);
  EXPECT_EQ(first[1] == 2, first[2] > 0);
}

TEST(Outputs, LoopsOnRandomNumbersAreLeftToTheInterpreter) {
  const Model model = model_of("generated quantities { real x = -1; while (x < 1) x = normal_rng(0, 1); }");
  EXPECT_FALSE(model.trace_outputs());
  Numbers outputs(1);
  model.interpret_outputs({}, 1, 1, outputs);
  EXPECT_GE(outputs[0], 1);
}

TEST(Outputs, CertainErrorsAreFoundInWhatIsInterpreted) {
  const std::string start =
      "functions { real positive_rng() { while (1) { real x = normal_rng(0, 1); if (x > 0) return x; } } }"
      "generated quantities { vector[3] y; int n = 9; while (n > 3) n = 1 + poisson_rng(2);";
  expect_refusal(start + "for (i in 1:4) y[i] = positive_rng(); }", "index 4 is out of range");
  expect_refusal(start + "{ vector[n] v; } vector[2] z = y; }", "size");
  EXPECT_FALSE(model_of(start + "y[n] = positive_rng(); if (n > 5) y[4] = 1; }").trace_outputs());
}

TEST(Outputs, AFailureSpoilsOnlyGeneratedQuantities) {
  const Model model =
      model_of("parameters { real a; } generated quantities { real b = 1; real<lower=0> c = a; }");
  Numbers outputs(3);
  model.interpret_outputs(Numbers{-1}, 1, 1, outputs);
  EXPECT_EQ(outputs[0], -1);
  EXPECT_TRUE(std::isnan(outputs[1]) && std::isnan(outputs[2]));
}

TEST(Print, WritesOnceFromTransformedData) {
  ::testing::internal::CaptureStderr();
  const Model model =
      model_of("transformed data { print(\"{} \", [[1, 2], [3, 4.5]]); } model { print(1); }");
  model.trace_log_density();
  model.trace_log_density();
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "{} [[1,2],[3,4.5]]\n");
}

}  // namespace
}  // namespace warpfrog::testing
