// The score of each observation, however its Jacobian, its normaliser and its censoring are written.
#include "models/stan/observed/pairing.hpp"
#include "tests/stan/observed_case.hpp"

namespace warpfrog::testing::observed {
namespace {

const char* const two_parameters = "real mu; real<lower=0> sigma;";

double lognormal(double y, double /*x*/) { return normal(std::log(y)) - std::log(y); }

TEST(Jacobian, IsAddedWhereverTheTransformIsWritten) {
  const std::string functions =
      "real logged_lpdf(real y, real m, real s) { return normal_lpdf(log(y) | m, s); }"
      "real whole_lpdf(real y, real m, real s) { return normal_lpdf(log(y) | m, s) - log(y); }";
  for (const char* statements :
       {"log(y) ~ normal(mu, sigma);", "logs ~ normal(mu, sigma);",
        "vector[3] t = log(y); t ~ normal(mu, sigma);", "-log(y) ~ normal(-mu, sigma);",
        "log(y) ~ normal(mu, sigma); target += -log(y);", "logs ~ normal(mu, sigma); target += -sum(logs);",
        "logs ~ normal(mu, sigma); target += -total;",
        "for (n in 1:3) target += normal_lpdf(logs[n] | mu, sigma) - logs[n];",
        "for (v in y) v ~ whole(mu, sigma);", "for (v in y) v ~ logged(mu, sigma);",
        "for (v in logs) target += log_mix(0.3, normal_lpdf(v | mu, sigma), normal_lpdf(v | mu, sigma));"}) {
    for (const Names& observed : {Names(), Names{"y"}}) {
      SCOPED_TRACE(statements + std::string(observed.empty() ? "" : " with y named"));
      expect_rows(Case(statements, observed, functions, two_parameters,
                       "vector[3] logs = log(y); real total = sum(logs);"),
                  lognormal);
    }
  }
}

TEST(Jacobian, TakesSummariesAndOtherRowsAsFixed) {
  for (const char* statements : {"z ~ normal(mu, sigma);", "(y - mean(y)) / (2 * sd(y)) ~ normal(mu, sigma);",
                                 "for (v in z) target += normal_lpdf(v | mu, sigma) - log(2 * sd(y));"}) {
    SCOPED_TRACE(statements);
    expect_rows(Case(statements, {}, "", two_parameters, "vector[3] z = (y - mean(y)) / (2 * sd(y));"),
                [](double y, double) { return normal((y - 1.5) / 2) - std::log(2); });
  }
  expect_rows(Case("rate ~ normal(mu, sigma);", {"y"}, "", two_parameters, "vector[3] rate = y ./ x;"),
              [](double y, double x) { return normal(y / x) - std::log(x); });
  const Case returns("log(y[2:3] ./ y[1:2]) ~ normal(mu, sigma);");
  EXPECT_EQ(returns.names(), (Names{"y[2]", "y[3]"}));
  EXPECT_NEAR(returns.log_likelihoods()[1], normal(std::log(2.5 / 1.5)) - std::log(2.5), 1e-12);
}

TEST(Jacobian, IsLeftOutOfProbabilitiesAndOfTheVariableThatIsNamed) {
  const std::string logs = "vector[3] logs = log(y);";
  const Case censored("logs[1:2] ~ normal(mu, sigma); target += normal_lccdf(logs[3] | mu, sigma);", {}, "",
                      two_parameters, logs);
  expect_rows(censored,
              [](double y, double x) { return y < 2 ? lognormal(y, x) : std::log(1 - below(std::log(y))); });
  const Case named("logs ~ normal(mu, sigma);", {"logs"}, "", two_parameters, logs);
  EXPECT_EQ(named.names()[0], "logs[1]");
  EXPECT_NEAR(named.log_likelihoods()[0], normal(std::log(0.5)), 1e-12);
  EXPECT_NEAR(Case("2 * k[2] ~ poisson(sigma);").log_likelihoods().at(0), std::log(16.0 / 24) - 2, 1e-12);
}

TEST(Jacobian, ThatDependsOnParametersMustBeInTheProgram) {
  for (const char* jacobian : {"target += (mu - 1) * sum(log(y));", "target += (mu - 1) * log(y);"}) {
    SCOPED_TRACE(jacobian);
    expect_rows(Case(std::string("(pow(y, mu) - 1) / mu ~ normal(0.3, sigma);") + jacobian, {"y"}),
                [](double y, double) { return normal((std::pow(y, 0.3) - 1) / 0.3) - 0.7 * std::log(y); });
  }
  expect_rows(Case("(y - mu) ./ (sigma * x) ~ std_normal(); target += -sum(log(sigma * x));", {"y"}),
              [](double y, double x) { return normal((y - 0.3) / x, 0) - std::log(x); });
  expect_error([] { Case("(y - mu) / sigma ~ std_normal();", {"y"}); },
               {":3:", "does not add its logarithm"});
  expect_error([] { Case("abs(y - 1) ~ normal(mu, sigma);"); }, {":3:", "one-to-one"});
}

TEST(Normaliser, WithALiteralCountIsSharedOut) {
  for (const char* statements : {"(y - mu) / sigma ~ std_normal(); target += -3 * log(sigma);",
                                 "(y - mu) / sigma ~ std_normal(); for (n in 1:3) target += -log(sigma);",
                                 "(y - mu) / sigma ~ std_normal(); target += -1.5 * log(square(sigma));",
                                 "target += -0.5 * square((y - mu) / sigma); target += -1.5 * log(2 * pi() * "
                                 "sigma^2); target += -log(sigma);"}) {
    SCOPED_TRACE(statements);
    expect_rows(Case(statements, {"y"}), [](double y, double) { return normal(y); });
  }
  for (const char* normaliser :
       {"target += -3 * normal_lccdf(0 | mu, sigma);", "target += -3 * log(Phi(mu / sigma));",
        "for (n in 1:3) target += -normal_lccdf(0 | mu, sigma);"}) {
    SCOPED_TRACE(normaliser);
    expect_rows(Case(std::string("y ~ normal(mu, sigma);") + normaliser),
                [](double y, double) { return normal(y) - std::log(1 - below(0)); });
  }
}

TEST(Normaliser, IsNotTakenFromThePrior) {
  for (const char* prior : {"target += -2 * log(sigma);", "target += -8 * square(mu);",
                            "target += normal_lpdf(sigma | mu, 1) - normal_lccdf(0 | mu, 1);"}) {
    SCOPED_TRACE(prior);
    expect_rows(Case(std::string("y ~ normal(mu, sigma);") + prior),
                [](double y, double) { return normal(y); });
  }
  expect_error([] { Case("target += -0.5 * square((y - mu) / sigma); target += -4 * log(sigma);", {"y"}); },
               {":3:", "normaliser"});
}

TEST(Normaliser, OfAVectorisedTruncationPairsUpByRow) {
  for (const char* statements :
       {"target += normal_lpdf(y | mu + x, sigma) - normal_lccdf(limit | mu + x, sigma);",
        "target += normal_id_glm_lpdf(y | rep_matrix(x, 1), mu, [1]', sigma) - normal_lccdf(0 | mu + x, "
        "sigma);",
        "target += -normal_lccdf(0 | mu + x, sigma); y ~ normal(mu + x, sigma);",
        "y ~ normal(mu + x, sigma); target += -log(Phi((mu + x) / sigma));"}) {
    SCOPED_TRACE(statements);
    expect_rows(Case(statements, {}, "", two_parameters, "real limit = 0 * x[1];"),
                [](double y, double x) { return normal(y, 0.3 + x) - std::log(1 - below(0, 0.3 + x)); });
  }
  expect_rows(Case("for (v in y) v ~ normal(mu, sigma); for (v in x) target += -normal_lcdf(v | mu, sigma);"),
              [](double y, double x) { return normal(y) - std::log(below(x)); });
  const Numbers counts =
      Case("target += poisson_log_lpmf(k[2:3] | mu * x[2:3]) - poisson_lccdf(0 | exp(mu * x[2:3]));")
          .log_likelihoods();
  EXPECT_NEAR(counts.at(1), 1.2 - std::log(std::expm1(std::exp(1.2))), 1e-12);
}

TEST(Normaliser, AtTheHeadOfARunningSumIsNotGivenToTheFirstObservation) {
  expect_error(
      [] {
        Case("real lp = -square(mu); for (v in y) lp += normal_lpdf(v | mu, 1) - log(sigma); target += lp;");
      },
      {":3:", "stands apart"});
}

TEST(ImputedValues, AreNotScored) {
  const std::string parameters = two_parameters + std::string("real imputed;");
  const std::string transformed = "vector[3] gap = [0, 1, 0]'; vector[3] filled = y; filled[2] = mean(y);";
  for (const char* statements :
       {"y .* (1 - gap) + imputed * gap ~ normal(mu, sigma);", "filled ~ normal(mu, sigma);",
        "for (n in 1:3) target += (1 - gap[n]) * normal_lpdf(y[n] | mu, sigma);",
        "for (v in y) target += normal_lpdf(v == 1.5 ? imputed : v | mu, sigma);"}) {
    SCOPED_TRACE(statements);
    const Case model(statements, {"y"}, "", parameters, transformed);
    EXPECT_EQ(model.names(), (Names{"y[1]", "y[3]"}));
    EXPECT_NEAR(model.log_likelihoods().at(1), normal(2.5), 1e-12);
  }
  EXPECT_EQ(Case("filled ~ normal(mu, sigma);", {}, "", parameters, transformed).names(),
            (Names{"y[1]", "y[3]"}));
  expect_error(
      [&] { Case("[y[1], imputed] ~ multi_normal([mu, mu], [[2, 1], [1, 2]]);", {"y"}, "", parameters); },
      {":3:", "imputed"});
}

TEST(Censoring, AtOneLimitGivesAnObservationForEachCount) {
  for (const auto& [statements, more] :
       {std::pair("target += 2 * normal_lccdf(3 | mu, sigma);", ""),
        std::pair("for (n in 1:2) target += normal_lccdf(limit | mu, sigma);", ""),
        std::pair("beyond ~ normal(mu, sigma);", "vector<lower=limit>[2] beyond;")}) {
    SCOPED_TRACE(statements);
    const Case model(std::string("y ~ normal(mu, sigma);") + statements, {}, "",
                     two_parameters + std::string(more), "real limit = 3;");
    ASSERT_EQ(model.names(), (Names{"y[1]", "y[2]", "y[3]", "censored[1]", "censored[2]"}));
    EXPECT_NEAR(model.log_likelihoods()[4], std::log(1 - below(3)), 1e-12);
    EXPECT_EQ(stan::Predictive(model.attribution).sample_of(4), "y");
  }
}

// The names of the elements that are kept, each with its place in log_lik and what is added to it.
std::string pairing_of(const std::string& statements, const std::string& log_lik, int size = 3) {
  const stan::TaggedModel tagged(
      Program::from_text(
          "data { vector[3] y; vector[3] x; array[3] int k; } parameters { real mu; real m; } model {" +
          statements + "} generated quantities { vector[" + std::to_string(size) + "] log_lik;" + log_lik +
          "}"),
      data, 1);
  const stan::Attribution attribution(tagged, {});
  const Numbers points[] = {{0.3, 0.1}, {0.8, -0.6}};
  std::string text;
  for (const auto& element : stan::pair_log_lik(tagged, &attribution, points, 2, Names(size, "log_lik")))
    text += element.key.name + " " + std::to_string(element.output - 1) + " " +
            std::to_string(std::lround(100 * element.correction)) + ";";
  return text;
}

TEST(DeclaredScores, ArePairedWithTheirObservations) {
  const std::string plain = "y ~ normal(mu, 1);", logged = "log(y) ~ normal(mu, 1);";
  EXPECT_EQ(pairing_of(plain, "for (n in 1:3) log_lik[4 - n] = normal_lpdf(y[n] | m, 2);"),
            "y[1] 3 0;y[2] 2 0;y[3] 1 0;");
  EXPECT_EQ(pairing_of(logged, "for (n in 1:3) log_lik[n] = normal_lpdf(log(y[n]) | mu, 1);"),
            "y[1] 1 69;y[2] 2 -41;y[3] 3 -92;");
  EXPECT_EQ(pairing_of(logged, "for (n in 1:3) log_lik[n] = lognormal_lpdf(y[n] | mu, 1);"),
            "y[1] 1 0;y[2] 2 0;y[3] 3 0;");
  EXPECT_EQ(pairing_of("[y[1], m, y[3]] ~ normal(mu, 1);",
                       "for (n in 1:3) log_lik[n] = normal_lpdf([y[1], m, y[3]][n] | mu, 1);"),
            "y[1] 1 0;y[3] 3 0;");
  EXPECT_EQ(
      pairing_of("k[2:3] ~ categorical_logit([0, mu]');", "log_lik = log_softmax([0, mu]')[k[{3, 2}]];", 2),
      "k[2] 2 0;k[3] 1 0;");
}

TEST(DeclaredScores, ThatAreNotOfSingleObservationsKeepTheirNames) {
  const std::string unpaired = "log_lik 1 0;log_lik 2 0;log_lik 3 0;";
  EXPECT_EQ(pairing_of("y ~ normal(mu, 1);", "for (n in 1:3) log_lik[n] = normal_lpdf(y[1] | mu, 1);"),
            unpaired);
  EXPECT_EQ(
      pairing_of("log(y) ~ normal(mu, 1);", "for (n in 1:3) log_lik[n] = normal_lpdf(log(y[n]) | m, 1);"),
      unpaired);
}

}  // namespace
}  // namespace warpfrog::testing::observed
