// Reference values are SciPy's. The rest are identities between distributions.
#include <cmath>
#include <numbers>

#include "models/library/linear_algebra.hpp"
#include "models/library/scalar_math.hpp"
#include "tests/distributions/gradients.hpp"
#include "tests/distributions/sampling.hpp"

namespace warpfrog::test {
namespace {

constexpr double tolerance = 1e-12;

const Value point = vector({0.3, -1.2, 0.8});
const Value centre = vector({0.1, 0.4, -0.5});
const Value covariance = matrix({{2, 0.5, -0.3}, {0.5, 1, 0.2}, {-0.3, 0.2, 1.5}});
const Value scatter = matrix({{3, -1, 0.4}, {-1, 2, 0.1}, {0.4, 0.1, 1}});
const Value chances = vector({0.2, 0.3, 0.5});
const Value log_chances = vector({std::log(2), std::log(3), std::log(5)});
const Value concentration = vector({0.7, 2, 3.5});
const Value nu = real(4.5);

// The mean of `statistic` is within 4 standard errors of `expected`.
void expect_mean(const std::vector<Value>& draws, const std::function<Real(const Value&)>& statistic,
                 double expected) {
  double total = 0;
  double squares = 0;
  for (const Value& draw : draws) {
    const double error = statistic(draw).value() - expected;
    total += error;
    squares += error * error;
  }
  EXPECT_LE(std::abs(total), 4 * std::sqrt(squares)) << expected;
}

void expect_means(const std::vector<Value>& draws, const Value& expected, double factor = 1) {
  for (int i = 0; i < expected.size(); ++i) {
    expect_mean(
        draws, [&](const Value& x) { return x[i]; }, factor * expected[i].value());
  }
}

TEST(MultivariateNormal, EveryFormHasTheSameDensity) {
  constexpr double expected = -6.007682580389927;
  const Value factor = cholesky(covariance);
  EXPECT_NEAR(number("multi_normal_lpdf", {point, centre, covariance}), expected, tolerance);
  EXPECT_NEAR(number("multi_normal_cholesky_lpdf", {point, transpose(centre), factor}), expected, tolerance);
  EXPECT_NEAR(number("multi_normal_prec_lpdf", {point, centre, cholesky_inverse(factor)}), expected,
              tolerance);
  EXPECT_NEAR(number("multi_normal_lpdf", {array_of({point, point}), centre, covariance}), 2 * expected,
              tolerance);
  EXPECT_NEAR(number("multi_student_t_lpdf", {point, nu, centre, covariance}), -6.090187792543835, tolerance);
  EXPECT_NEAR(number("multi_gp_cholesky_lpdf", {matrix({{0.1, -0.8, 0.65}}), factor, vector({4})}),
              expected + 3 * std::log(2), tolerance);
}

TEST(MultivariateNormal, RefusesWrongArguments) {
  EXPECT_REFUSED(call("multi_normal_lpdf", {point, vector({0, 0}), covariance}),
                 "must match that of the location");
  EXPECT_REFUSED(call("multi_normal_lpdf", {point, centre, matrix({{1}})}), "must match that of the matrix");
  EXPECT_REFUSED(call("multi_normal_lpdf", {vector({0}), vector({0}), matrix({{-1}})}), "positive definite");
  EXPECT_REFUSED(call("multi_normal_cholesky_lpdf", {point, centre, covariance}), "the Cholesky factor");
}

TEST(MultivariateNormal, DrawsHaveTheRightMoments) {
  const auto normal = sample("multi_normal_rng", {centre, covariance}, 4000);
  const auto student = sample("multi_student_t_cholesky_rng", {real(10), centre, cholesky(covariance)}, 4000);
  expect_means(normal, centre);
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j <= i; ++j) {
      const auto product = [&](const Value& x) { return (x[i] - centre[i]) * (x[j] - centre[j]); };
      expect_mean(normal, product, covariance(i, j).value());
      expect_mean(student, product, 1.25 * covariance(i, j).value());
    }
  }
  EXPECT_EQ(sample("multi_normal_rng", {array_of({point, centre}), covariance}, 1)[0].size(), 6);
}

TEST(DynamicLinearModel, IsAJointNormal) {
  // The state is (level, slope), and the level is observed twice.
  const double filtered =
      number("gaussian_dlm_obs_lpdf",
             {matrix({{0.7, 2.9}}), matrix({{1}, {0}}), matrix({{1, 1}, {0, 1}}), vector({0.5}),
              matrix({{0.2, 0}, {0, 0.1}}), vector({0, 1}), matrix({{2, 0}, {0, 3}})});
  EXPECT_NEAR(
      filtered,
      number("multi_normal_lpdf", {vector({0.7, 2.9}), vector({1, 2}), matrix({{5.7, 8.2}, {8.2, 15}})}),
      tolerance);
}

TEST(Wishart, Densities) {
  EXPECT_NEAR(number("wishart_lpdf", {scatter, nu, covariance}), -10.800097745556982, tolerance);
  EXPECT_NEAR(number("inv_wishart_lpdf", {scatter, nu, covariance}), -12.539827460023835, tolerance);
  // Bartlett: with a unit scale the factor's elements are independent.
  const double bartlett = number("chi_square_lpdf", {vector({4, 9}), vector({4.5, 3.5})}) + std::log(4 * 6) +
                          number("std_normal_lpdf", {real(0.7)});
  EXPECT_NEAR(number("wishart_cholesky_lpdf", {matrix({{2, 0}, {0.7, 3}}), nu, identity_matrix(2)}), bartlett,
              tolerance);
  EXPECT_REFUSED(call("wishart_lpdf", {scatter, real(2), covariance}), "degrees of freedom");
}

TEST(Wishart, DrawsHaveTheRightMeans) {
  expect_means(sample("wishart_rng", {nu, covariance}, 4000), covariance, 4.5);
  expect_means(sample("inv_wishart_rng", {real(12), covariance}, 4000), covariance, 1.0 / 8);
}

TEST(Lkj, Densities) {
  const Value correlation = matrix({{1, 0.4}, {0.4, 1}});
  const double beta = number("beta_lpdf", {real(0.7), real(2.5), real(2.5)}) - std::log(2);
  EXPECT_NEAR(number("lkj_corr_lpdf", {correlation, real(2.5)}), beta, tolerance);
  EXPECT_NEAR(
      number("lkj_cov_lpdf", {matrix({{4, 2.4}, {2.4, 9}}), vector({0, 1}), vector({1, 2}), real(2.5)}),
      beta + number("lognormal_lpdf", {vector({2, 3}), vector({0, 1}), vector({1, 2})}), tolerance);
  // The correlation matrices of size 3 fill a volume of pi^2 / 2.
  const Value factor = matrix({{1, 0, 0}, {0.6, 0.8, 0}, {0, 0.6, 0.8}});
  EXPECT_NEAR(number("lkj_corr_cholesky_lpdf", {factor, real(1)}),
              std::log(0.8 * 2 / std::pow(std::numbers::pi, 2)), tolerance);
}

TEST(Lkj, EveryCorrelationHasTheSameVariance) {
  const auto draws = sample("lkj_corr_rng", {integer(4), real(1.5)}, 4000);
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < i; ++j)
      expect_mean(
          draws, [&](const Value& x) { return square(x(i, j)); }, 1.0 / 6);
  }
}

TEST(Categories, Masses) {
  const Value counts = integers({1, 0, 6});
  EXPECT_NEAR(number("categorical_lpmf", {integers({1, 3}), chances}), std::log(0.1), tolerance);
  EXPECT_NEAR(number("categorical_logit_lpmf", {integers({1, 3}), log_chances}), std::log(0.1), tolerance);
  EXPECT_NEAR(number("dirichlet_lpdf", {chances, concentration}), 1.2164485569629844, tolerance);
  EXPECT_NEAR(number("multinomial_lpmf", {counts, chances}), -3.8224108467384568, tolerance);
  EXPECT_NEAR(number("multinomial_logit_lpmf", {counts, log_chances}), -3.8224108467384568, tolerance);
  EXPECT_NEAR(number("dirichlet_multinomial_lpmf", {counts, concentration}), -3.284110383161969, tolerance);
  EXPECT_EQ(number("multinomial_lpmf", {integers({0, 2}), vector({0, 1})}), 0);
  EXPECT_REFUSED(call("categorical_lpmf", {integer(4), chances}), "between 1 and 3");
  EXPECT_REFUSED(call("categorical_lpmf", {integer(1), concentration}), "the vector of chances");
}

TEST(Categories, AnOutcomeMayBeUnknown) {
  const auto log_mass = [](std::span<const Real> x) {
    return call("categorical_lpmf", {Value(detach(x[0]), Kind::integer), chances}).scalar();
  };
  EXPECT_DOUBLE_EQ(differentiate(log_mass, {2}).total, std::log(0.3));
  EXPECT_TRUE(std::isnan(differentiate(log_mass, {4}).total));
}

void expect_frequencies(const std::string& name, const std::vector<Value>& parameters) {
  const auto draws = sample(name + "_rng", parameters, 4000);
  std::vector<Value> arguments = parameters;
  arguments.insert(arguments.begin(), integer(0));
  double total = 0;
  for (int k = 1; k <= 3; ++k) {
    arguments[0] = integer(k);
    const double mass = std::exp(number(name + "_lpmf", arguments));
    expect_mean(
        draws, [&](const Value& x) { return x.scalar() == k; }, mass);
    total += mass;
  }
  EXPECT_NEAR(total, 1, tolerance) << name;
}

TEST(Categories, DrawsFollowTheirMasses) {
  expect_frequencies("categorical", {chances});
  expect_frequencies("categorical_logit", {point});
  expect_frequencies("ordered_logistic", {real(0.4), vector({-1, 0.8})});
  expect_frequencies("ordered_probit", {real(0.4), vector({-1, 0.8})});
  expect_means(sample("dirichlet_rng", {concentration}, 4000), concentration, 1 / 6.2);
  expect_means(sample("dirichlet_rng", {vector({2e-6, 3e-6, 5e-6})}, 4000), chances);
  expect_means(sample("multinomial_rng", {chances, integer(70)}, 4000), chances, 70);
  expect_means(sample("multinomial_rng", {vector({1, 0, 0}), integer(7)}, 10), vector({7, 0, 0}));
  expect_means(sample("dirichlet_multinomial_rng", {concentration, integer(31)}, 4000), concentration, 5);
}

TEST(Categories, OrdinalMassesHoldFarFromTheCutpoints) {
  const Value cutpoints = vector({-1, 1});
  for (const double side : {-1, 1}) {
    EXPECT_NEAR(number("ordered_logistic_lpmf", {integer(2), real(800 * side), cutpoints}),
                -799 + std::log1p(-std::exp(-2)), tolerance);
    EXPECT_NEAR(number("ordered_probit_lpmf", {integer(2), real(50 * side), cutpoints}),
                number("std_normal_lcdf", {real(-49)}), tolerance);
  }
}

TEST(Regressions, AreTheirDistributionsOfALinearPredictor) {
  const Value x = matrix({{1, 2, 0}, {0, 1, -1}});
  const Value eta = vector({-1.6, -1.5});
  const Value alpha = real(0.5);
  const Value y = integers({1, 0});
  const auto expect_same = [](const Value& a, const Value& b) { EXPECT_TRUE(near(a, b, tolerance)); };
  expect_same(call("normal_id_glm_lpdf", {vector({1, 0}), x, alpha, point, nu}),
              call("normal_lpdf", {y, eta, nu}));
  expect_same(call("bernoulli_logit_glm_lpmf", {y, x, alpha, point}), call("bernoulli_logit_lpmf", {y, eta}));
  expect_same(call("binomial_logit_glm_lpmf", {y, integer(3), x, alpha, point}),
              call("binomial_logit_lpmf", {y, integer(3), eta}));
  expect_same(call("poisson_log_glm_lpmf", {y, row_vector({1, 2, 0}), vector({0.5, 0.6}), point}),
              call("poisson_log_lpmf", {y, eta}));
  expect_same(call("neg_binomial_2_log_glm_lpmf", {y, x, alpha, point, nu}),
              call("neg_binomial_2_log_lpmf", {y, eta, nu}));
  expect_same(call("ordered_logistic_glm_lpmf", {integers({2, 1}), x, point, vector({-0.5})}),
              call("bernoulli_logit_lpmf", {y, eta}));
  expect_same(call("categorical_logit_glm_lpmf",
                   {integers({2, 1}), x, vector({0, 0.5}), matrix({{0, 0.3}, {0, -1.2}, {0, 0.8}})}),
              call("bernoulli_logit_lpmf", {y, eta}));
  expect_means(sample("bernoulli_logit_glm_rng", {x, vector({0.5, 0.5}), point}, 4000),
               call("inv_logit", {eta}));
  EXPECT_REFUSED(call("bernoulli_logit_glm_lpmf", {y, x, alpha, eta}), "the number of coefficients");
}

TEST(HiddenMarkov, AgreesWithASumOverPaths) {
  const Value log_densities = matrix({{-1, -1003, -0.5}, {-2, -1001, -0.7}});
  const Value transition = matrix({{0.9, 0.1}, {0.3, 0.7}});
  const Value initial = vector({0.4, 0.6});
  std::vector<Real> paths;
  for (int path = 0; path < 8; ++path) {
    const int a = path / 4, b = path / 2 % 2, c = path % 2;
    paths.push_back(log(initial[a] * transition(a, b) * transition(b, c)) + log_densities(a, 0) +
                    log_densities(b, 1) + log_densities(c, 2));
  }
  const std::vector<Value> arguments{log_densities, transition, initial};
  EXPECT_NEAR(number("hmm_marginal", arguments), log_sum_exp(paths).value(), tolerance);
  const std::vector<Real> posterior = softmax(paths);
  EXPECT_NEAR(call("hmm_hidden_state_prob", arguments)(0, 0).value(),
              sum(std::span(posterior).first(4)).value(), tolerance);
  const auto draws = sample("hmm_latent_rng", arguments, 4000);
  for (int path = 0; path < 8; ++path) {
    expect_mean(
        draws, [&](const Value& z) { return 4 * z[0] + 2 * z[1] + z[2] - 7 == path; },
        posterior[path].value());
  }
}

TEST(Multivariates, GradientsMatchDifferences) {
  expect_gradient(
      [](std::span<const Real> x) {
        const Value factor(Kind::matrix, {2, 2}, {exp(x[0]), x[1], 0, exp(x[2])});
        const Value full = tcrossprod(factor);
        const Value location = Value::vector({x[3], x[4]});
        const Value simplex = Value::vector(softmax(x.first(2)));
        const Value positive = Value::vector({exp(x[3]), exp(x[4])});
        const Value cutpoints = Value::vector({x[0], x[0] + exp(x[1])});
        const Value degrees = 2 + exp(x[4]);
        return sum(
            {{call("multi_student_t_lpdf", {simplex, degrees, location, full}).scalar(),
              call("multi_normal_prec_lpdf", {simplex, location, full}).scalar(),
              call("inv_wishart_cholesky_lpdf", {factor, degrees, factor}).scalar(),
              call("lkj_cov_lpdf", {full, location, positive, degrees}).scalar(),
              call("dirichlet_lpdf", {simplex, positive}).scalar(),
              call("dirichlet_multinomial_lpmf", {integers({3, 0}), positive}).scalar(),
              call("ordered_probit_lpmf", {integers({1, 2, 3}), x[2], cutpoints}).scalar(),
              call("ordered_logistic_lpmf", {integers({1, 2, 3}), x[2], cutpoints}).scalar(),
              call("hmm_marginal", {full, matrix({{0.9, 0.1}, {0.3, 0.7}}), simplex}).scalar(),
              call("hypergeometric_3F2", {Value::vector({x[0], x[1], x[2]}), positive, x[4]}).scalar()}});
      },
      {0.3, -0.6, 0.2, 0.9, -0.4});
}

}  // namespace
}  // namespace warpfrog::test
