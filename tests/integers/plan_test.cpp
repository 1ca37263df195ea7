// What the tracer and the planner make of integer parameters. Nothing here compiles a kernel.
#include <fmt/core.h>

#include <random>

#include "models/codegen/sweep.hpp"
#include "models/graph/evaluate.hpp"
#include "models/graph/integers/label_sums.hpp"
#include "models/stan/observed/attribution.hpp"
#include "tests/integers/exact.hpp"

namespace warpfrog {
namespace {

Model with_labels(const std::string& statements, int count = 12) {
  return model_of(fmt::format(R"(
      functions {{ real each_lpdf(vector y, array[] int z, vector mu) {{
        real total = 0;
        for (i in 1:size(y)) total += normal_lpdf(y[i] | mu[z[i]], 1);
        return total; }} }}
      transformed data {{ int N = {}; vector[N] y = linspaced_vector(N, -1, 2); }}
      parameters {{ array[N] int<lower=1, upper=3> z; vector[3] mu; real<lower=0> s; }}
      model {{ {} }})",
                              count, statements));
}

struct Shape {
  const char* statements;
  std::size_t colours;
};

constexpr Shape shapes[] = {
    {"z ~ categorical_logit(mu); y ~ normal(mu[z], s);", 1},
    {"y ~ each(z, mu);", 1},
    {"target += -dot_self(y - mu[z]) / square(s);", 1},
    {"if (s > 1) y ~ normal(mu[z], s); else y ~ cauchy(mu[z], s);", 1},
    {"real t = 0; for (i in 1:N) { if (z[i] == 1) t += y[i] * s; else if (z[i] == 2) t -= mu[1]; } target += "
     "t;",
     1},
    {"for (i in 1:N) if (z[i] == 3 && y[i] < 0) reject(\"no\"); else y[i] ~ normal(mu[z[i]], s);", 1},
    {"for (i in 2:N) z[i] ~ categorical_logit(mu * z[i - 1]);", 2},
    {"target += s * dot_product(to_vector(z[2:]), to_vector(z[:N - 1]));", 2},
    {"sum(z) ~ poisson(s); y ~ normal(mu[z], 1);", 12},
    {"real t = z[1] * s; for (i in 1:60) t = t + t; target += t * 1e-18;", 1}};

std::vector<double> random_point(const Model& model, std::mt19937& random) {
  std::vector<double> point(model.dimension());
  for (int i = 0; i < model.dimension(); ++i) {
    point[i] = i < model.dimension() - model.integers() ? std::normal_distribution()(random)
                                                        : std::uniform_int_distribution(1, 3)(random);
  }
  return point;
}

TEST(IntegerPlan, ColoursLabelsThatShareNoTermAlike) {
  for (const Shape& shape : shapes) {
    const IntegerPlan plan = trace_with_integers(with_labels(shape.statements));
    EXPECT_EQ(plan.groups.at(0).colours.size(), shape.colours) << shape.statements;
    EXPECT_EQ(plan.unsummed, shape.colours == 1 ? 0 : 12) << shape.statements;
  }
}

TEST(IntegerPlan, SeriesOfOneGaussianProcessKeepTheirLabelsApart) {
  const Model model = with_labels(R"(
      array[100] real x = linspaced_array(100, 0, 9);
      array[N] vector[100] curves;
      for (i in 1:N) curves[i] = mu[z[i]] * to_vector(x);
      rep_array(to_vector(sin(x)), N) ~ multi_normal(curves, add_diag(gp_exp_quad_cov(x, s, 1), 0.1));)");
  EXPECT_EQ(trace_with_integers(model).groups.at(0).colours.size(), 1);
}

TEST(IntegerPlan, BlanketsChangeAsTheDensityDoes) {
  std::mt19937 random(1);
  for (const Shape& shape : shapes) {
    const Model model = with_labels(shape.statements);
    const Graph density = model.trace_log_density();
    const IntegerGroup group = trace_with_integers(model).groups.at(0);
    for (int compared = 0; compared < 24;) {
      const std::vector<double> point = random_point(model, random);
      if (!std::isfinite(evaluate(density, point).total)) continue;
      const int i = compared++ % 12;
      std::vector<double> moved = point;
      moved[group.first_input + i] = 1 + std::fmod(point[group.first_input + i], 3);
      const double change = evaluate(density, moved).total - evaluate(density, point).total;
      const double own =
          evaluate(group.blankets, moved).outputs[i] - evaluate(group.blankets, point).outputs[i];
      EXPECT_TRUE(std::isfinite(change) ? std::abs(own - change) < 1e-9 * (1 + std::abs(change))
                                        : !std::isfinite(own))
          << shape.statements << ": " << own << " and " << change;
    }
  }
}

TEST(IntegerPlan, TakesWorkInProportionToTheLabelsAndTheSameCode) {
  for (const char* statements : {shapes[0].statements, shapes[4].statements, shapes[6].statements}) {
    const Kernel few = emit_log_density(trace_with_integers(with_labels(statements, 200)), Sharing::solo);
    const Kernel many = emit_log_density(trace_with_integers(with_labels(statements, 2000)), Sharing::solo);
    EXPECT_NEAR(many.sweep_work / few.sweep_work, 10, 1) << statements;
    EXPECT_EQ(many.source, few.source) << statements;
  }
}

TEST(IntegerParameters, FollowTheContinuousOnesInAPoint) {
  const Model model = model_of("parameters { int<lower=2> k; real<lower=k> x; array[2] int j; real w; }");
  EXPECT_EQ(model.integers(), 3);
  std::vector<double> point = {0, -1, 5, 7, 8}, outputs(5);
  model.interpret_outputs(point, 1, 1, outputs);
  EXPECT_EQ(outputs, (std::vector<double>{5, 6, 7, 8, -1}));
  model.unconstrain({{"k", {.values = {3}}}}, point);
  EXPECT_EQ(point, (std::vector<double>{0, -1, 3, 7, 8}));
  point[2] = 1;
  EXPECT_THROW(model.interpret_log_density(point), DomainError);

  const IntegerPlan plan = trace_with_integers(model);
  EXPECT_FALSE(holds_valid_integers(plan, point));
  EXPECT_FALSE(holds_valid_integers(plan, std::vector<double>{0, 0, 2, 0.5, 0}));
  EXPECT_TRUE(holds_valid_integers(plan, std::vector<double>{0, 0, 2, -4, 0}));
}

TEST(IntegerParameters, IndexAsAnArrayInAnyPlace) {
  const Model model = model_of(R"(
      transformed data { matrix[3, 3] m = [[1, 2, 3], [4, 5, 6], [7, 8, 9]]; array[3] matrix[3, 3] a = {m, 2 * m, m' + 9}; }
      parameters { array[4] int<lower=1, upper=3> z; }
      generated quantities {
        matrix[4, 3] rows_of = m[z]; matrix[2, 4] columns_of = m[2:3, z]; matrix[4, 3] both = m[z, {z[2], 1, z[1]}];
        row_vector[4] one = m[z[1], z]; array[4] vector[3] parts = a[z, :, 2]; array[3] matrix[4, 3] inner = a[:, z]; })");
  const Graph graph = model.trace_outputs().value();
  std::mt19937 random(2);
  for (int trial = 0; trial < 10; ++trial) {
    std::vector<double> point = random_point(model, random), expected(graph.outputs().size());
    model.interpret_outputs(point, 1, 1, expected);
    point.insert(point.end(), {1, 1});
    EXPECT_EQ(evaluate(graph, point).outputs, expected);
  }
}

TEST(IntegerParameters, AreRefusedWhereTheyCannotWork) {
  EXPECT_TRUE(mentions(refusal("parameters { int<lower=3, upper=2> k; }"), "'k' has no values"));
  EXPECT_TRUE(mentions(refusal("parameters { int<lower=1> k; vector[k] v; }"), "may depend only on data"));
  EXPECT_TRUE(mentions(refusal("parameters { int<lower=1> k; } model { target += sum(rep_vector(-1, k)); }"),
                       "no bounds"));
}

std::vector<double> summed_likelihoods(const std::string& program, const std::vector<double>& point) {
  const stan::TaggedModel tagged(Program::from_text("data { array[3] int y; }" + program),
                                 {{"y", {{3}, {2, 0, 1}}}}, 1);
  const stan::Attribution attribution(tagged, {});
  LabelSums sums(attribution.prior_density(), attribution.log_likelihoods(0, 3, true),
                 integer_supports(tagged.model));
  std::vector<double> found = evaluate(sums.log_likelihoods(0, 3), point).outputs;
  EXPECT_EQ(evaluate(sums.log_likelihoods(2, 1), point).outputs, std::vector{found[2]});
  for (double& x : found) x = std::exp(x);
  return found;
}

double poisson(int y, double rate) { return std::exp(y * std::log(rate) - rate - std::lgamma(y + 1)); }

TEST(LabelSums, WeighEachValueByItsChanceGivenTheNeighbours) {
  const std::vector<double> found = summed_likelihoods(R"(
      parameters { array[3] int<lower=0, upper=1> z; real rate; }
      model {
        rate ~ normal(0, 5);
        z[1] ~ bernoulli(0.5);
        for (i in 2:3) z[i] ~ bernoulli(z[i - 1] ? 0.9 : 0.2);
        for (i in 1:3) y[i] ~ poisson(rate + 3 * z[i]); })",
                                                       {0.5, 0, 1, 1});
  EXPECT_NEAR(found[0], (0.2 * poisson(2, 0.5) + 0.9 * poisson(2, 3.5)) / 1.1, 1e-12);
  EXPECT_NEAR(found[1], (0.8 * 0.2 * poisson(0, 0.5) + 0.2 * 0.9 * poisson(0, 3.5)) / 0.34, 1e-12);
  EXPECT_NEAR(found[2], 0.1 * poisson(1, 0.5) + 0.9 * poisson(1, 3.5), 1e-12);
}

TEST(LabelSums, AllowForValuesThatOnlyTheLeftOutObservationRulesOut) {
  const std::vector<double> found = summed_likelihoods(R"(
      parameters { int<lower=0, upper=2> n; }
      model { n ~ binomial(2, 0.5); y ~ binomial(n, 0.5); })",
                                                       {2});
  // Given y[2] and y[3], n is 1 or 2 with the odds 0.5 / 4 to 0.25 / 8.
  EXPECT_NEAR(found[0], 0.2 * 0.25, 1e-12);
  EXPECT_NEAR(found[1], 0.25, 1e-12);
}

TEST(LabelSums, RefuseAnObservationsOwnIntegerWithoutBounds) {
  EXPECT_THROW(summed_likelihoods(
                   "parameters { array[3] int<lower=0> n; } model { n ~ poisson(4); y ~ binomial(n, 0.5); }",
                   {3, 3, 3}),
               UserError);
}

TEST(ValueProbabilities, CountSmallAndLargeValues) {
  const std::vector<ValueProbability> found =
      value_probabilities(std::vector<double>{2, -1, 2, 70, 0, 2, 70, 2});
  ASSERT_EQ(found.size(), 4U);
  const std::pair<int, double> expected[] = {{-1, 0.125}, {0, 0.125}, {2, 0.5}, {70, 0.25}};
  for (std::size_t k = 0; k < found.size(); ++k) {
    EXPECT_EQ(found[k].value, expected[k].first);
    EXPECT_EQ(found[k].probability, expected[k].second);
  }
}

}  // namespace
}  // namespace warpfrog
