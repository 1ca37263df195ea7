// The roles of the terms that sampling compiles.
#include "models/stan/observed/roles.hpp"

#include "models/stan/observed/prior.hpp"
#include "tests/stan/observed_case.hpp"

namespace warpfrog::testing::observed {
namespace {

using stan::Role;

Model model_with(const std::string& parameters, const std::string& statements) {
  return model_of("data { vector[3] y; vector[3] x; array[3] int k; } parameters {" + parameters +
                      "} model {" + statements + "}",
                  data);
}

double total_of(const stan::Roles& roles, Role role) {
  Graph graph = roles.trace().graph();
  const Graph::Scope scope(graph);
  graph.truncate(0, 0);
  for (const stan::Roles::Term& term : roles.terms()) {
    if (term.role == role)
      graph.add_term(select(term.share.condition, term.share.weight * term.share.value, 0));
  }
  return evaluate(graph, point).total;
}

TEST(Roles, SplitTheSampledGraphWithOrWithoutArrayNodes) {
  const Model model = model_with(
      "real mu; real<lower=0> sigma;",
      "real lp = normal_lpdf(mu | 0, 2); lp += normal_lpdf(y | mu * x, sigma); target += lp;"
      "sigma ~ normal(mu, 2) T[0, ]; target += normal_lpdf(y | mu, sigma) - 3 * normal_lccdf(0 | mu, sigma);"
      "target += -mu * sigma;");
  double likelihood = -3 * std::log(1 - below(0));
  for (int n = 0; n < 3; ++n)
    likelihood +=
        normal(data.at("y").values[n], 0.3 * data.at("x").values[n]) + normal(data.at("y").values[n]);
  for (const int min_array_rows : {2, Graph::no_arrays}) {
    const stan::Roles roles(model, min_array_rows);
    const Graph &labelled = roles.trace().graph(), sampled = model.trace_log_density(min_array_rows);
    ASSERT_EQ(labelled.size(), sampled.size());
    EXPECT_TRUE(std::ranges::equal(labelled.terms(), sampled.terms(), identical, &Graph::Term::value,
                                   &Graph::Term::value));
    EXPECT_EQ(std::ranges::any_of(roles.terms(),
                                  [&](const auto& term) { return labelled.rows(term.share.value) != 0; }),
              min_array_rows == 2);
    EXPECT_NEAR(total_of(roles, Role::jacobian), std::log(2), 1e-12);
    EXPECT_NEAR(total_of(roles, Role::prior), normal(0.3, 0) + normal(2) - std::log(1 - below(0)), 1e-12);
    EXPECT_NEAR(total_of(roles, Role::likelihood), likelihood, 1e-12);
    EXPECT_NEAR(total_of(roles, Role::unknown), -0.6, 1e-12);
    std::vector<const stan::Factor*> priors;
    for (const stan::Roles::Term& term : roles.terms()) {
      if (term.distribution != nullptr) priors.push_back(term.distribution);
    }
    ASSERT_EQ(priors.size(), 2);
    EXPECT_EQ(priors[1]->density->family, "normal");
    EXPECT_TRUE(identical(priors[1]->arguments[1].scalar(), Graph::input(0)));
    EXPECT_EQ(priors[1]->bounds.lower.value().value(), 0);
  }
}

TEST(Roles, DescribeEachParametersPrior) {
  const Model model = model_with(
      "real flat; real<lower=0> tau; vector[3] a; vector[3] z; vector<multiplier=tau>[3] m; real<lower=0, "
      "upper=1> p;",
      "tau ~ exponential(1); a ~ normal(flat, tau); z ~ std_normal(); m ~ normal(0, tau);"
      "y ~ normal(a + tau * z + m + flat, p);");
  Names proper, centred;
  for (const stan::ParameterPrior& prior : stan::describe_priors(model)) {
    if (prior.is_proper) proper.push_back(prior.name);
    if (prior.is_centred) centred.push_back(prior.name);
  }
  EXPECT_EQ(proper, (Names{"tau", "a", "z", "m", "p"}));
  EXPECT_EQ(centred, Names{"a"});
}

TEST(Roles, GiveStartsWhereThePriorCanBeDrawn) {
  const Graph starts =
      stan::trace_prior_starts(model_with("real flat; real child; vector[2] far; real<lower=0> cut;",
                                          "child ~ normal(flat, 1); far ~ normal([100, 500], 1); cut ~ "
                                          "normal(far[2], 1); y ~ normal(child, cut);"))
          .value();
  const Numbers first = evaluate(starts, Numbers{1, 0}).outputs;
  EXPECT_TRUE(std::isnan(first[0]) && std::isnan(first[1]));
  expect_mean(
      starts, {}, [](const Numbers& free) { return std::exp(free.at(4)); }, 500);
}

}  // namespace
}  // namespace warpfrog::testing::observed
