// Draws of outcomes that a program branches on, transforms, censors or feeds back.
#include "tests/stan/observed_case.hpp"

namespace warpfrog::testing::observed {
namespace {

double predicted_mean(const Case& model, std::size_t element) {
  return evaluate(stan::Predictive(model.attribution).means(element, 1), Numbers{point[0], point[1], 1, 0})
      .outputs[0];
}

// Of the first two elements, since the data takes another branch at each.
template <class Statistic>
void expect_both(const Case& model, Statistic statistic, double expected) {
  const Graph graph = stan::Predictive(model.attribution).draws(0, 2);
  expect_mean(
      graph, point, [&](const Numbers& y) { return 0.5 * (statistic(y[0]) + statistic(y[1])); }, expected);
}

TEST(Branches, OfZeroInflationAreDrawnWhole) {
  for (const char* statements :
       {"for (c in k) if (c == 0) target += log_sum_exp(bernoulli_lpmf(1 | mu), bernoulli_lpmf(0 | mu) + "
        "poisson_lpmf(c | sigma));"
        "else target += bernoulli_lpmf(0 | mu) + poisson_lpmf(c | sigma);",
        "real lp = 0; for (c in k) { if (c > 0) lp += log1m(mu) + poisson_log_lpmf(c | log(sigma));"
        "else lp += log_mix(mu, 0, -sigma); } target += lp;",
        "for (c in k) target += c == 0 ? log_mix(mu, 0, -sigma) : log1m(mu) + poisson_lpmf(c | sigma);"}) {
    SCOPED_TRACE(statements);
    const Case model(statements);
    EXPECT_NEAR(model.log_likelihoods().at(0), std::log(0.3 + 0.7 * std::exp(-2)), 1e-12);
    expect_both(
        model, [](double k) { return k == 0; }, 0.3 + 0.7 * std::exp(-2));
    expect_both(
        model, [](double k) { return k; }, 1.4);
    EXPECT_NEAR(predicted_mean(model, 0), 1.4, 1e-5);
  }
}

TEST(Branches, OfAHurdleAreDrawnWhole) {
  for (const char* statements :
       {"for (c in k) if (c == 0) 1 ~ bernoulli(mu); else { 0 ~ bernoulli(mu); c ~ poisson(sigma) T[1, ]; }",
        "for (c in k) if (c == 0) target += log(mu); else target += log1m(mu) + poisson_lpmf(c | sigma) - "
        "log1m_exp(-sigma);",
        "for (c in k) { (c == 0) ~ bernoulli(mu); if (c) target += poisson_lpmf(c | sigma) - poisson_lccdf(0 "
        "| sigma); }"}) {
    SCOPED_TRACE(statements);
    const Case model(statements);
    EXPECT_NEAR(model.log_likelihoods().at(2), std::log(1.4 / std::expm1(2)), 1e-12);
    expect_both(
        model, [](double k) { return k == 0; }, 0.3);
    expect_both(
        model, [](double k) { return k == 1; }, 1.4 / std::expm1(2));
    EXPECT_NEAR(predicted_mean(model, 0), -1.4 / std::expm1(-2), 1e-9);
  }
}

TEST(Branches, GiveARealOutcomeItsAtom) {
  const std::string function =
      "real hurdle_lpdf(real y, real p, real r) { if (y == 0.5) return log(p);"
      "return log1m(p) + exponential_lpdf(y | r); }";
  for (const char* statements : {"for (v in y) v ~ hurdle(mu, sigma);",
                                 "for (v in y) if (v == 0.5) target += log(mu); else target += log1m(mu) + "
                                 "exponential_lpdf(v | sigma);"}) {
    SCOPED_TRACE(statements);
    const Case model(statements, {}, function);
    expect_both(
        model, [](double y) { return y == 0.5; }, 0.3);
    expect_both(
        model, [](double y) { return y > 1; }, 0.7 * std::exp(-2));
    EXPECT_NEAR(predicted_mean(model, 1), 0.5, 1e-12);
  }
  const Case spliced("for (v in y) if (v < 1) v ~ normal(mu, 1); else v ~ normal(mu, sigma);");
  expect_error([&] { stan::Predictive{spliced.attribution}; }, {":3:", "cannot draw y[1]"});
}

TEST(Branches, OnParametersChooseTheDistribution) {
  const Case model("for (n in 1:3) if (x[n] < sigma) y[n] ~ normal(mu, 1); else y[n] ~ normal(9, 1);");
  EXPECT_NEAR(predicted_mean(model, 0), 0.3, 1e-12);
  EXPECT_NEAR(predicted_mean(model, 2), 9, 1e-12);
}

TEST(Counts, WithAMassWrittenOutAreDrawnIfItAddsUpToOne) {
  const std::string masses = "vector[3] p = [mu, 0.5, 0.5 - mu]'; for (c in k) target += ";
  expect_both(
      Case(masses + "log(p[c + 1]);", {"k"}, "", "real mu; real sigma;"), [](double k) { return k == 0; },
      0.3);
  expect_both(
      Case("for (c in k[2:3]) target += poisson_lpmf(c | sigma) - log1m_exp(-sigma);"),
      [](double k) { return k; }, -2 / std::expm1(-2));
  const Case unnormalised("for (c in k) target += poisson_lpmf(c | sigma) - sigma;");
  expect_error([&] { stan::Predictive{unnormalised.attribution}; }, {":3:", "cannot draw k[1]"});
}

TEST(Transforms, AreUndoneInADraw) {
  expect_predicted(
      Case("log(y) ~ normal(mu, sigma);"), [](double y) { return y < 2; }, below(std::log(2)));
  expect_predicted(
      Case("asinh(y) ~ normal(mu, sigma);"), [](double y) { return y < -1; }, below(std::asinh(-1)));
  expect_predicted(
      Case("logit(y / 4) ~ normal(mu, sigma);"), [](double y) { return y < 1; }, below(-std::log(3)));
  expect_predicted(
      Case("(y - mu) / sigma ~ std_normal(); target += -3 * log(sigma);", {"y"}),
      [](double y) { return y < 2; }, below(2));
}

TEST(Transforms, KeepAMeanWhereAFormulaGivesIt) {
  EXPECT_NEAR(predicted_mean(Case("(y - mean(y)) / 4 ~ student_t(3, mu, sigma);"), 0), 2.7, 1e-12);
  EXPECT_NEAR(predicted_mean(Case("-2 * log(y + 1) ~ normal(mu, sigma);"), 0), std::expm1(-0.15 + 0.5),
              1e-12);
  EXPECT_NEAR(predicted_mean(Case("log10(y) ~ normal(mu, 0.5);"), 0),
              std::pow(10, 0.3 + 0.125 * std::log(10)), 1e-12);
  for (const char* statements :
       {"sqrt(y) ~ normal(mu, sigma);", "log(y) ~ logistic(mu, sigma);", "1 ./ y ~ normal(mu, sigma);"})
    EXPECT_FALSE(stan::Predictive(Case(statements).attribution).has_means()) << statements;
}

TEST(Censoring, IsAllowedForInComparisons) {
  for (const char* statements :
       {"y[1:2] ~ normal(mu, sigma); target += normal_lccdf(y[3] | mu, sigma);",
        "for (v in y) if (v >= 2.5) target += normal_lccdf(2.5 | mu, sigma); else v ~ normal(mu, sigma);",
        "-y[1:2] ~ normal(-mu, sigma); target += normal_lcdf(-y[3] | -mu, sigma);"}) {
    SCOPED_TRACE(statements);
    const Case model(statements);
    const stan::Predictive predictive(model.attribution);
    ASSERT_EQ(predictive.elements().back().name, "y[3]");
    const Graph recorded = predictive.recorded_draws(2, 1);
    expect_mean(
        recorded, point, [](const Numbers& y) { return y[0] == 2.5; }, 1 - below(2.5));
    expect_mean(
        recorded, point, [](const Numbers& y) { return y[0] < 2.5; }, below(2.5));
    expect_mean(
        predictive.draws_and_completions(), point, [](const Numbers& y) { return y.at(3) < 4; },
        (below(4) - below(2.5)) / (1 - below(2.5)));
  }
}

TEST(Forwards, AnAutoregressionStartsFromItsFirstValueAlone) {
  const std::string transformed = "matrix[2, 2] lags; for (t in 1:2) lags[t] = [y[t] / 2, y[t] / 2];";
  for (const char* statements :
       {"y[2:3] ~ normal(mu * y[1:2], sigma);", "for (t in {3, 2}) y[t] ~ normal(mu * y[t - 1], sigma);",
        "y[2:3] ~ normal(lags * [mu, mu]', sigma);", "y[2:3] - mu * y[1:2] ~ normal(0, sigma);"}) {
    SCOPED_TRACE(statements);
    const Case model(statements, {"y"}, "", "real mu; real<lower=0> sigma;", transformed);
    const Numbers steep = {3, std::numbers::ln2};
    const Graph last = stan::Predictive(model.attribution, true).draws(1, 1);
    expect_mean(
        last, steep, [](const Numbers& y) { return std::pow(y[0] - 9 * 0.5, 2); }, 4 * (1 + 9));
    expect_mean(
        stan::Predictive(model.attribution).draws(1, 1), steep,
        [](const Numbers& y) { return std::pow(y[0] - 3 * 1.5, 2); }, 4);
  }
}

TEST(Forwards, FollowsIndexesAndBranches) {
  // The data would give the last value a mean of 10, and the last state a chance of 0.9.
  const Case threshold(
      "y[2] ~ normal(mu, sigma); if (y[2] > 1) y[3] ~ normal(10, 1); else y[3] ~ normal(0, 1);");
  expect_mean(
      stan::Predictive(threshold.attribution, true).draws(1, 1), point, [](const Numbers& y) { return y[0]; },
      10 * (1 - below(1)));
  const Case chain(
      "k[2] ~ categorical([0.5, 0.5]'); k[3] ~ categorical({[mu, 1 - mu]', [0.9, 0.1]'}[k[2]]);");
  expect_mean(
      stan::Predictive(chain.attribution, true).draws(1, 1), point,
      [](const Numbers& k) { return k[0] == 1; }, 0.6);
  const Case recorded("y[1] ~ normal(mu, 1); if (y[1] > 0) y[2] ~ normal(mu, 1);");
  expect_mean(
      stan::Predictive(recorded.attribution, true).draws(1, 1), point, [](const Numbers& y) { return y[0]; },
      0.3);
  const Case frozen(
      "y[2:3] ~ normal(mu * rose, sigma);", {}, "", "real mu; real<lower=0> sigma;",
      "vector[2] rose; for (t in 2:3) if (y[t - 1] > 1) rose[t - 1] = 1; else rose[t - 1] = 0;");
  expect_error([&] { stan::Predictive(frozen.attribution, true); }, {":1:", "earlier outcome"});
  const Case mutual("y[1] ~ normal(mu * y[2], 1); y[2] ~ normal(mu * y[1], 1);");
  expect_error([&] { stan::Predictive(mutual.attribution, true); }, {":3:", "depend on each other"});
}

}  // namespace
}  // namespace warpfrog::testing::observed
