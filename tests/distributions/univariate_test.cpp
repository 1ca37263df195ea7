// Properties that every entry of the registry must have, and the edges of particular ones.
#include <algorithm>
#include <cmath>

#include "tests/distributions/cases.hpp"
#include "tests/distributions/gradients.hpp"

namespace warpfrog::test {
namespace {

void expect_gradient_of(const std::string& name, const std::vector<Value>& arguments) {
  Numbers point;
  for (const Value& x : arguments) {
    if (x.kind() == Kind::real) point.push_back(x.scalar().value());
  }
  SCOPED_TRACE(name + ::testing::PrintToString(point));
  expect_gradient(
      [&](std::span<const Real> inputs) {
        std::vector<Value> values = arguments;
        auto next = inputs.begin();
        for (Value& x : values) x = x.kind() == Kind::real ? *next++ : x;
        return call(name, values).scalar();
      },
      point);
}

TEST(Univariates, GradientsMatchDifferences) {
  for (const Case& each : ordinary_cases(3)) {
    for (const double y : each.outcomes()) {
      for (const std::string& suffix : each.suffixes()) {
        if (std::isinf(each.at(suffix, y))) continue;
        expect_gradient_of(std::string(each.distribution->name) + suffix, each.arguments(y));
      }
    }
  }
}

TEST(Univariates, DistributionFunctionsIntegrateTheirDensities) {
  for (const Case& each : ordinary_cases(3)) {
    if (!each.distribution->log_tail) continue;
    SCOPED_TRACE(each.label());
    const double step = each.is_discrete() ? 1 : 1e-6;
    for (const double y : each.outcomes()) {
      const double density = std::exp(each.at(each.density_suffix(), each.is_discrete() ? y : y - step / 2));
      EXPECT_NEAR((each.at("_cdf", y) - each.at("_cdf", y - step)) / step, density, 1e-6 * (1 + density));
      EXPECT_NEAR(std::exp(each.at("_lcdf", y)) + std::exp(each.at("_lccdf", y)), 1, 1e-13);
    }
  }
}

// Kolmogorov's statistic at some of the draws. Past 2.2, one in 8,000 right samplers would fail.
constexpr double largest_distance = 2.2;

double distance(const Case& drawn, const Case& claimed) {
  constexpr int count = 20000;
  const Numbers draws = drawn.sorted_draws(count);
  double largest = 0;
  for (int rank = 100; rank < count; rank += 600) {
    const double y = draws[rank];
    double cdf = claimed.distribution->log_tail ? claimed.at("_cdf", y) : 0;
    for (double k = draws[0]; !claimed.distribution->log_tail && k <= y; ++k)
      cdf += std::exp(claimed.at("_lpmf", k));
    const auto below = static_cast<double>(std::upper_bound(draws.begin(), draws.end(), y) - draws.begin());
    if (std::isnan(cdf)) return cdf;
    largest = std::fmax(largest, std::abs(below / count - cdf));
  }
  return largest * std::sqrt(count);
}

Case named(std::string_view name, Numbers parameters) { return {&univariate(name), std::move(parameters)}; }

TEST(Univariates, DrawsFollowTheirDistributions) {
  for (const Case& each : ordinary_cases(1)) {
    if (!each.distribution->draw) continue;
    EXPECT_LT(distance(each, each), largest_distance) << each.label();
  }
  EXPECT_GT(distance(named("poisson", {30}), named("poisson", {30.5})), largest_distance);
}

TEST(Univariates, DrawsHoldForExtremeParameters) {
  for (const Case& each :
       {named("poisson", {0.01}), named("poisson", {10}), named("poisson", {77.7}), named("poisson", {2e9}),
        named("binomial", {21, 0.5}), named("binomial", {400, 0.93}), named("binomial", {2e9, 0.3}),
        named("binomial", {2e9, 1e-9}), named("gamma", {0.01, 1}), named("gamma", {1, 1}),
        named("gamma", {1e9, 1}), named("beta", {0.02, 0.7}), named("student_t", {0.3, 0, 1}),
        named("von_mises", {0, 0}), named("von_mises", {1, 0.9}), named("von_mises", {1, 1e8}),
        named("neg_binomial_2", {5, 1e16}), named("hypergeometric", {500, 900, 2000}),
        named("hypergeometric", {9, 7, 3})}) {
    EXPECT_LT(distance(each, each), largest_distance) << each.label();
  }
}

TEST(Univariates, DrawnAnglesCentreOnALocationWithinOneTurn) {
  EXPECT_NEAR(sample("von_mises_rng", {real(-1), real(1e12)}, 1)[0].scalar().value(), 2 * std::acos(-1) - 1,
              1e-5);
}

TEST(Univariates, AnglesAccumulateFromMinusPi) {
  const double pi = std::acos(-1);
  for (const double location : {0.0, 2.5, -1.0, pi, 9.0}) {
    const Case each = named("von_mises", {location, 1.5});
    constexpr int steps = 4000;
    const double width = 2 * pi / steps;
    double mass = 0;
    for (int k = 1; k < steps; ++k) {
      mass += width * std::exp(each.at("_lpdf", (k - 0.5) * width - pi));
      if (k % 397 != 0) continue;
      EXPECT_NEAR(each.at("_cdf", k * width - pi), mass, 1e-6) << location;
      EXPECT_NEAR(std::exp(each.at("_lccdf", k * width - pi)), 1 - mass, 1e-6) << location;
    }
    expect_gradient_of("von_mises_lcdf", {real(-1), real(location), real(1.5)});
  }
}

TEST(Univariates, ParametersOutsideTheirDomainsAreRejected) {
  for (const Case& valid : ordinary_cases(1)) {
    const std::string name = std::string(valid.distribution->name) + valid.density_suffix();
    for (std::size_t k = 0; k < valid.parameters.size(); ++k) {
      const Parameter& parameter = valid.distribution->parameters[k];
      Case invalid = valid;
      invalid.parameters[k] = parameter.domain.lower >= 0 ? -1 : not_a_number;
      const std::vector<Value> arguments = invalid.arguments(valid.outcomes()[0]);
      EXPECT_REFUSED(call(name, arguments), std::string(parameter.name) + " is ") << name;
      const auto traced = [&](std::span<const Real> x) {
        std::vector<Value> values = arguments;
        values[k + 1] = {x[0], parameter.domain.kind};
        return call(name, values).scalar();
      };
      EXPECT_TRUE(std::isnan(differentiate(traced, {invalid.parameters[k]}).total)) << invalid.label();
    }
  }
}

TEST(Univariates, Vectorise) {
  const double each =
      number("normal_lpdf", {real(1), real(0), real(2)}) + number("normal_lpdf", {real(3), real(5), real(2)});
  EXPECT_DOUBLE_EQ(number("normal_lpdf", {integers({1, 3}), row_vector({0, 5}), integer(2)}), each);
  EXPECT_DOUBLE_EQ(number("normal_cdf", {vector({2, 2}), real(2), real(1)}), 0.25);
  EXPECT_EQ(number("normal_lpdf", {vector({}), real(0), real(1)}), 0);
  EXPECT_EQ(sample("poisson_rng", {vector({1, 2, 3})}, 1)[0].size(), 3);
  EXPECT_REFUSED(call("normal_lpdf", {vector({1, 2}), vector({1}), real(1)}),
                 "the size of the location (1) must match that of the outcome (2)");
  EXPECT_REFUSED(call("normal_lpdf", {real(1), real(0), vector({1, 0})}),
                 "element 2 of the scale is 0, but must be positive");
  EXPECT_REFUSED(call("normal_rng", {real(0), real(1)}), "generated quantities");
  EXPECT_REFUSED(sample("poisson_rng", {real(1e10)}, 1), "range of an int");
}

TEST(Univariates, OutcomesBeyondTheSupport) {
  EXPECT_EQ(named("uniform", {0, 1}).at("_lpdf", 1.5), negative_infinity);
  EXPECT_EQ(named("lognormal", {0, 1}).at("_lpdf", 0), negative_infinity);
  EXPECT_EQ(named("inv_gamma", {2, 1}).at("_lpdf", -1), negative_infinity);
  EXPECT_EQ(named("beta_binomial", {3, 1, 1}).at("_lpmf", 4), negative_infinity);
  EXPECT_REFUSED(named("exponential", {1}).at("_lpdf", -1), "the outcome is -1");
  EXPECT_REFUSED(named("binomial", {3, 0.5}).at("_lpmf", 4), "at most the number of trials");
  EXPECT_EQ(named("poisson", {2}).at("_lcdf", -1), negative_infinity);
  EXPECT_EQ(named("binomial", {3, 0.5}).at("_lcdf", 3), 0);
  EXPECT_EQ(named("gamma", {2, 1}).at("_lccdf", 0), 0);
  EXPECT_EQ(named("normal", {0, 1}).at("_lccdf", positive_infinity), negative_infinity);
}

TEST(Univariates, CertainOutcomesCostNothing) {
  EXPECT_EQ(named("binomial", {4, 1}).at("_lpmf", 4), 0);
  EXPECT_EQ(named("binomial", {4, 0}).at("_lpmf", 1), negative_infinity);
  EXPECT_EQ(named("poisson", {0}).at("_lpmf", 0), 0);
  EXPECT_NEAR(named("beta", {1, 3}).at("_lpdf", 0), std::log(3), 1e-14);
  EXPECT_NEAR(named("weibull", {1, 2}).at("_lpdf", 0), -std::log(2), 1e-14);
  const auto no_successes = [](std::span<const Real> p) {
    return call("binomial_lpmf", {integer(0), integer(5), p[0]}).scalar();
  };
  EXPECT_EQ(differentiate(no_successes, {0}).gradient[0], -5);
}

TEST(Univariates, DistributionFunctionsAreSmoothAtTheCentre) {
  expect_gradient_of("student_t_lccdf", {real(1), real(3), real(1), real(2)});
  expect_gradient_of("skew_normal_lcdf", {real(1), real(1), real(2), real(0)});
  expect_gradient_of("double_exponential_lcdf", {real(1), real(1), real(2)});
  expect_gradient_of("cauchy_lcdf", {real(1), real(1), real(2)});
  expect_gradient_of("von_mises_lcdf", {real(1), real(1), real(2)});
}

// These formulas look at how an unknown argument was computed.
TEST(Univariates, ShortcutsAgreeWithTheGeneralForms) {
  expect_gradient(
      [](std::span<const Real> x) {
        const Real p = inv_logit(x[0]);
        return sum(
            {{call("normal_lpdf", {x[0], real(1), sqrt(x[1])}).scalar(),
              call("normal_lpdf", {x[0], real(1), exp(x[1])}).scalar(),
              call("bernoulli_lpmf", {integers({0, 1, 1}), p}).scalar(),
              call("binomial_lpmf", {integer(2), integer(7), p}).scalar(),
              call("beta_lpdf", {p, x[1], real(3)}).scalar(), call("beta_lcdf", {p, x[1], real(3)}).scalar(),
              call("lognormal_lpdf", {exp(x[0]), real(0), x[1]}).scalar(),
              call("poisson_lpmf", {integer(4), exp(x[0])}).scalar()}});
      },
      {-0.4, 1.7});
}

}  // namespace
}  // namespace warpfrog::test
