// Attribution, predictive draws and the prior, on graphs that are evaluated node by node.
#include "models/stan/observed/prior.hpp"
#include "tests/stan/observed_case.hpp"

namespace warpfrog::testing::observed {
namespace {

TEST(Observations, AreInDataOrderHoweverTheyAreWritten) {
  for (const char* statements :
       {"mu ~ normal(mean(y), 1); target += -log(sigma); y ~ normal(mu, sigma);",
        "for (n in 1:3) y[4 - n] ~ normal(mu, sigma);", "target += normal_lpdf(y[{3, 1, 2}] | mu, sigma);",
        "real lp = normal_lpdf(mu | 0, 1); for (v in y) lp += normal_lupdf(v | mu, sigma); target += lp;",
        "y ~ normal_id_glm(rep_matrix(0, 3, 1), mu, [1]', sigma);",
        "vector[4] all = append_row(y, mu + 1); all ~ normal(mu, sigma);",
        "target += reduce_sum(part_lpdf, to_array_1d(y), 1, mu, sigma);"}) {
    SCOPED_TRACE(statements);
    expect_rows(
        Case(
            statements, {},
            "real part_lpdf(array[] real y, int a, int b, real m, real s) { return normal_lpdf(y | m, s); }"),
        [](double y, double) { return normal(y); });
  }
}

TEST(Observations, ListTheirLines) {
  const Case model("mu ~ std_normal();\n  y ~ normal(mu, sigma);\n");
  EXPECT_EQ(model.attribution.lines(), (std::vector<SourceLine>{{4, "y ~ normal(mu, sigma);"}}));
}

TEST(Observations, KeepTheirWeights) {
  expect_rows(Case("for (n in 1:3) target += x[n] * normal_lpdf(y[n] | mu, sigma);"),
              [](double y, double x) { return x * normal(y); });
}

TEST(Observations, KeepTheirTruncation) {
  for (const char* statements : {"y ~ normal(mu, sigma) T[0, 3];",
                                 "for (n in 1:3) target += normal_lpdf(y[n] | mu, sigma) - "
                                 "log_diff_exp(normal_lcdf(3 | mu, sigma), normal_lcdf(0 | mu, sigma));"}) {
    expect_rows(Case(statements), [](double y, double) { return normal(y) - std::log(below(3) - below(0)); });
  }
  for (const char* statements :
       {"target += normal_lpdf(y | mu, sigma) - normal_lcdf(x | mu, sigma);",
        "for (n in 1:3) { y[n] ~ normal(mu, sigma); target += -normal_lcdf(x[n] | mu, sigma); }"}) {
    expect_rows(Case(statements), [](double y, double x) { return normal(y) - std::log(below(x)); });
  }
}

TEST(Observations, MayBeCensored) {
  const Case model(
      "real lp = normal_lccdf(y[3] | mu, sigma) + normal_lpdf(y[1] | mu, sigma);"
      "target += lp + log_diff_exp(normal_lcdf(x[2] | mu, sigma), normal_lcdf(y[2] | mu, sigma));");
  expect_rows(model, [](double y, double x) {
    return y < 1 ? normal(y) : std::log((y < 2 ? below(x) : 1) - below(y));
  });
  const stan::Predictive predictive(model.attribution);
  EXPECT_FALSE(predictive.is_censored(0));
  EXPECT_TRUE(predictive.is_censored(1) && predictive.is_censored(2));
}

const char* const mixture =
    "real two_lpdf(real y, real m, real s) { return log_mix(0.25, normal_lpdf(y | m, s), normal_lpdf(y | 9, "
    "s)); }";
const char* const mixtures[] = {"for (v in y) v ~ two(mu, sigma);",
                                "for (v in y) target += log_sum_exp({log(0.25) + normal_lpdf(v | mu, sigma), "
                                "log(0.75) + normal_lpdf(v | 9, sigma)});"};

TEST(Observations, MayBeMixtures) {
  for (const char* statements : mixtures) {
    expect_rows(Case(statements, {}, mixture), [](double y, double) {
      return std::log(0.25 * std::exp(normal(y)) + 0.75 * std::exp(normal(y, 9)));
    });
  }
}

TEST(Observations, AreJointInAMultivariateDistribution) {
  const Case model("for (n in 1:3) [y[n], x[n]] ~ multi_normal([mu, mu], diag_matrix([sigma^2, sigma^2]'));");
  EXPECT_EQ(model.names(), (Names{"y[1]..x[1]", "y[2]..x[2]", "y[3]..x[3]"}));
  EXPECT_NEAR(model.log_likelihoods()[2], normal(2.5) + normal(4), 1e-12);
  EXPECT_EQ(stan::Predictive(model.attribution).elements()[3].name, "x[1]");
}

TEST(Observations, KeepTheNamesOfWhatWasCopiedOnce) {
  const stan::TaggedModel tagged(Program::from_text(R"(
    data { vector[3] y; vector[3] x; }
    transformed data { real last = y[3]; vector[2] twice = x[{1, 1}]; real logged = log(x[2] + y[1]); }
    parameters { real mu; }
    model { logged ~ normal(mu, 1); twice ~ normal(mu, 1); last ~ normal(mu, 1); })"),
                                 data, 1);
  const stan::Attribution attribution(tagged, {});
  Names names;
  for (const Observation& observation : attribution.observations()) names.push_back(observation.name);
  EXPECT_EQ(names, (Names{"y[3]", "twice[1]", "twice[2]", "logged"}));
}

TEST(Observations, DoNotUnderflow) {
  expect_rows(Case("y ~ normal(mu + 128, sigma);"), [](double y, double) { return normal(y, 128.3); });
}

TEST(Observations, ThatAreUnsureAreRefusedUntilNamed) {
  for (const char* statements :
       {"y - mu ~ normal(0, sigma);", "for (n in 1:3) 0 ~ normal(y[n] - mu, sigma);",
        "for (v in y) target += -0.5 * square((v - mu) / sigma) - log(sigma * sqrt(2 * pi()));"}) {
    SCOPED_TRACE(statements);
    expect_error([&] { Case{statements}; }, {":3:", "--observed"});
    expect_rows(Case(statements, {"y"}), [](double y, double) { return normal(y); });
  }
  const char* indexed =
      "vector[3] p = softmax([0, mu, sigma]'); real lp = 0; for (c in k) lp += log(p[c + 1]); target += lp;";
  expect_error([&] { Case{indexed}; }, {":3:", "reads data"});
  const Numbers values = Case(indexed, {"k"}).log_likelihoods();
  EXPECT_NEAR(values.at(1) - values.at(0), 2, 1e-12);
}

TEST(Observations, ThatCannotBeSeparatedAreRefused) {
  for (const char* statements :
       {"target += log_mix(0.5, normal_lpdf(y | mu, 1), normal_lpdf(y | 0, sigma));",
        "target += normal_lpdf(y | mu, 1) - 3 * log(sigma);",
        "real lp = -log(sigma); for (v in y) lp += normal_lpdf(v | mu, 1); target += lp;",
        "for (v in y) v ~ normal(mu, sigma); target += -2 * normal_lccdf(0 | mu, sigma);",
        "y[{1, 1, 2}] ~ normal(mu, sigma);", "for (n in 1:2) target += normal_lccdf(y[1] | mu, sigma);",
        "y ~ multi_normal(x * mu, identity_matrix(3)); y[2] ~ normal(0, sigma);"}) {
    SCOPED_TRACE(statements);
    expect_error([&] { Case(statements, {"y"}); }, {":3:", "log_lik"});
  }
}

TEST(Observations, DoNotLoseTermsToThePriorWhenNamed) {
  const auto attribute = [](const std::string& increment) {
    const stan::TaggedModel tagged(
        Program::from_text(
            "data { int N; vector[N] y; vector[2] x; } transformed data { real total = sum(y); }\n"
            "parameters { real mu; real<lower=0> s; } model { y - mu ~ normal(0, s);\n" +
            increment + "}"),
        {{"N", {{}, {3}}}, {"y", data.at("y")}, {"x", {{2}, {1, 2}}}}, 1);
    return stan::Attribution(tagged, {"y"}).observations().size();
  };
  for (const char* increment : {"target += mu * total;", "target += -(N + 1) * log(s);"}) {
    SCOPED_TRACE(increment);
    expect_error([&] { attribute(increment); }, {":3:", "log_lik"});
  }
  EXPECT_EQ(attribute("target += -x[2] * s; mu ~ normal(total / N, 1);"), 3);
}

TEST(Observations, AreOnlyTheNamedVariables) {
  expect_rows(Case("x ~ normal(mu, 1); y ~ normal(mu, sigma);", {"y"}),
              [](double y, double) { return normal(y); });
  expect_error([] { Case("", {"z"}); }, {"'z'"});
}

TEST(Predictive, DrawsMixturesByTheirWeights) {
  for (const char* statements : mixtures) {
    const Case model(statements, {}, mixture);
    expect_predicted(
        model, [](double y) { return y < 4; }, 0.25 * below(4) + 0.75 * below(4, 9));
    EXPECT_NEAR(evaluate(stan::Predictive(model.attribution).means(0, 1), Numbers{0.3, 0, 1, 0}).outputs[0],
                6.825, 1e-12);
  }
}

TEST(Predictive, DrawsWithinTheTruncation) {
  const Case both("y ~ normal(mu, sigma) T[0, 3];");
  expect_predicted(
      both, [](double y) { return y >= 0 && y <= 3; }, 1);
  expect_predicted(
      both, [](double y) { return y < 1; }, (below(1) - below(0)) / (below(3) - below(0)));
  // Fifty standard deviations out, the excess is nearly exponential.
  expect_predicted(
      Case("y ~ normal(mu - 100.3, sigma) T[0, ];"), [](double y) { return y; }, 0.04);
  for (const char* statements : {"k[2] ~ poisson(sigma) T[1, ];",
                                 "target += poisson_lpmf(k[2] | sigma) - poisson_lccdf(0 | sigma);"}) {
    expect_predicted(
        Case(statements), [](double k) { return k == 1; }, 2 / std::expm1(2));
  }
}

TEST(Predictive, DrawsFromTheUsersFunctions) {
  const std::string mass =
      "real zip_lpmf(int k, real rate) { if (k == 0) return log_mix(0.5, 0, -rate); return log(0.5) + "
      "poisson_lpmf(k | rate); }";
  const std::string tail = "real zip_lccdf(int k, real rate) { return log(0.5) + poisson_lccdf(k | rate); }";
  for (const std::string& functions : {mass, mass + tail}) {
    expect_predicted(
        Case("for (c in k) c ~ zip(sigma);", {}, functions), [](double k) { return k == 0; },
        0.5 + 0.5 * std::exp(-2));
  }
  expect_predicted(
      Case("k[1] ~ zip(sigma);", {}, mass + "int zip_rng(real rate) { return 7; }"),
      [](double k) { return k; }, 7);
  const Case unnormalised("k[1] ~ half(sigma);", {},
                          "real half_lpmf(int k, real r) { return poisson_lpmf(k | r) - 1; }");
  EXPECT_TRUE(std::isnan(
      evaluate(stan::Predictive(unnormalised.attribution).draws(0, 1), Numbers{0, 0, 1, 0}).outputs[0]));
}

TEST(Predictive, GivesEachObservationItsOwnNoiseInAnyBlock) {
  const Case model("y ~ normal(mu, sigma);");
  const stan::Predictive predictive(model.attribution);
  const Numbers inputs = {0, 0, 1, 5};
  EXPECT_EQ(evaluate(predictive.draws(0, 3), inputs).outputs[2],
            evaluate(predictive.draws(2, 1), inputs).outputs[0]);
  expect_mean(
      predictive.draws(0, 2), {0, 0}, [](const Numbers& y) { return y[0] * y[1]; }, 0);
}

TEST(Predictive, RefusesWhatItCannotDraw) {
  for (const char* statements : {"y[1] ~ own(mu);", "y ~ normal(mu, 1); y ~ normal(0, sigma);",
                                 "target += normal_lpdf(y[1] | mu, 1) - log(sigma);"}) {
    const Case model(statements, {"y"}, "real own_lpdf(real y, real m) { return -abs(y - m); }");
    expect_error([&] { stan::Predictive{model.attribution}; }, {":3:", "cannot draw y[1]"});
  }
}

TEST(Prior, IsDrawnAncestrallyInAnyOrder) {
  const Case model("mu ~ normal(0, sigma); sigma ~ normal(0, 2); y ~ normal(mu, 1);");
  const Graph graph = stan::trace_ancestral_draw(model.attribution).value();
  expect_mean(
      graph, {}, [](const Numbers& free) { return std::exp(free[1]); }, std::sqrt(8 / std::numbers::pi));
  expect_mean(
      graph, {}, [](const Numbers& free) { return std::pow(free[0] / std::exp(free[1]), 2); }, 1);
}

TEST(Prior, OfStructuresIsDrawnWhole) {
  const Case model("p ~ dirichlet([1, 1, 6]'); L ~ lkj_corr_cholesky(1);", {}, "",
                   "simplex[3] p; cholesky_factor_corr[2] L; real<lower=2, upper=6> u;");
  const auto constrained = [&](const Numbers& free) {
    Numbers values(8);
    model.tagged.model.interpret_outputs(std::span(free).first(4), 1, 1, values);
    return values;
  };
  const Graph graph = stan::trace_ancestral_draw(model.attribution).value();
  expect_mean(
      graph, {}, [&](const Numbers& free) { return constrained(free)[2]; }, 0.75);
  expect_mean(
      graph, {}, [&](const Numbers& free) { return std::abs(constrained(free)[5]); }, 0.5);
  expect_mean(
      graph, {}, [&](const Numbers& free) { return constrained(free)[7] < 3; }, 0.25);
}

TEST(Prior, IsNotAncestralWhereThatWouldChangeIt) {
  for (const char* statements :
       {"mu ~ std_normal(); sigma ~ normal(mu, 1);", "mu ~ normal(sigma, 1); sigma ~ lognormal(mu, 1);",
        "mu ~ std_normal(); mu ~ normal(1, 1); sigma ~ exponential(1);",
        "mu ~ std_normal(); sigma ~ exponential(1); target += -sigma;"}) {
    EXPECT_FALSE(stan::trace_ancestral_draw(Case(statements).attribution)) << statements;
  }
}

TEST(Prior, ThatIsImproperIsRefusedByName) {
  expect_error(
      [] { stan::require_proper_prior(Case("mu ~ normal(0, sigma); y ~ normal(mu, sigma);").attribution); },
      {"improper", "'sigma'"});
  EXPECT_NO_THROW(
      stan::require_proper_prior(Case("", {}, "", "real<lower=0, upper=1> p; simplex[3] s;").attribution));
}

}  // namespace
}  // namespace warpfrog::testing::observed
