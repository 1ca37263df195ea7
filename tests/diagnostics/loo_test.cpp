#include "diagnostics/loo.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "diagnostics/systems/entry.hpp"
#include "diagnostics/systems/host_sort.hpp"
#include "diagnostics/weights.hpp"
#include "tests/diagnostics/simulate.hpp"

namespace warpfrog {
namespace {

using Numbers = std::vector<double>;

double sum(const Numbers& x) { return std::accumulate(x.begin(), x.end(), 0.0); }

// Log-likelihoods of normal observations ever farther from the posterior of their mean.
Simulated log_likelihoods(std::size_t chains, std::size_t draws, double correlation) {
  Simulated run(6, chains, draws, correlation, chains + draws);
  for (std::size_t v = 0; v < run.variables; ++v) {
    run.transform(v,
                  [=](double x, auto, auto) { return -0.5 * std::pow(static_cast<double>(v) - 0.4 * x, 2); });
  }
  return run;
}

struct Pareto {
  double k;
  double sigma;
};

// Zhang and Stephens (2009), for ascending `x`.
Pareto fit_pareto(const Numbers& x) {
  const auto n = static_cast<double>(x.size());
  const auto k_at = [&](double theta) {
    double total = 0;
    for (const double value : x) total += std::log1p(-theta * value);
    return total / n;
  };
  const int points = 30 + static_cast<int>(std::sqrt(n));
  long double mass = 0;
  long double moment = 0;
  for (int j = 1; j <= points; ++j) {
    const double theta = 1 / x.back() + (1 - std::sqrt(points / (j - 0.5))) / (3 * x[std::lround(n / 4) - 1]);
    const long double likelihood =
        std::exp(static_cast<long double>(n * (std::log(-theta / k_at(theta)) - k_at(theta) - 1)));
    mass += likelihood;
    moment += likelihood * theta;
  }
  const auto theta = static_cast<double>(moment / mass);
  return {(k_at(theta) * n + 5) / (n + 10), -k_at(theta) / theta};
}

// With a full sort and plain exponentials.
ObservationLoo loo_by_definition(const DrawsView& view, const double* predictive, double observed) {
  const std::size_t size = view.chains * view.draws;
  const auto count = static_cast<double>(size);
  Numbers likelihood(size);
  Numbers weights(size);
  std::transform(view.data, view.data + size, likelihood.begin(), [](double x) { return std::exp(x); });
  std::ranges::transform(likelihood, weights.begin(), [](double x) { return 1 / x; });
  const Summary mean_likelihood =
      summarize(DrawsView::dense(likelihood.data(), 1, view.chains, view.draws))[0];
  ObservationLoo want{
      .r_eff = std::pow(mean_likelihood.sd / mean_likelihood.mcse_mean, 2) / count, .below = 0, .equal = 0};

  std::vector<std::size_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return weights[i]; });
  const auto tail =
      static_cast<std::size_t>(std::ceil(std::min(0.2 * count, 3 * std::sqrt(count / want.r_eff))));
  const double cutoff = weights[order[size - tail - 1]];
  const double largest = weights[order.back()];
  Numbers excesses;
  for (std::size_t i = size - tail; i < size; ++i) excesses.push_back(weights[order[i]] - cutoff);
  const Pareto fit = fit_pareto(excesses);
  for (std::size_t i = 0; i < tail; ++i) {
    const double p = (static_cast<double>(i) + 0.5) / static_cast<double>(tail);
    weights[order[size - tail + i]] =
        std::min(largest, cutoff + fit.sigma * (std::pow(1 - p, -fit.k) - 1) / fit.k);
  }
  const double total = sum(weights);
  for (double& weight : weights) weight /= total;

  const double density = std::inner_product(weights.begin(), weights.end(), likelihood.begin(), 0.0);
  double variance = 0;
  for (std::size_t i = 0; i < size; ++i) {
    variance += std::pow(weights[i] * (likelihood[i] - density), 2) / want.r_eff;
    want.below += predictive[i] < observed ? weights[i] : 0;
    want.equal += predictive[i] == observed ? weights[i] : 0;
  }
  want.pareto_k = fit.k;
  want.elpd_loo = std::log(density);
  want.p_loo = std::log(mean_likelihood.mean / density);
  want.mcse = std::sqrt(std::log1p(variance / density / density));
  want.ess = want.r_eff / std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
  want.p_waic = std::pow(summarize(view)[0].sd, 2);
  want.elpd_waic = std::log(mean_likelihood.mean) - want.p_waic;
  return want;
}

void expect_same(const ObservationLoo& got, const ObservationLoo& want) {
  int member = 0;
  for (const auto statistic :
       {&ObservationLoo::elpd_loo, &ObservationLoo::p_loo, &ObservationLoo::mcse, &ObservationLoo::elpd_waic,
        &ObservationLoo::p_waic, &ObservationLoo::pareto_k, &ObservationLoo::r_eff, &ObservationLoo::ess,
        &ObservationLoo::below, &ObservationLoo::equal}) {
    EXPECT_NEAR(got.*statistic, want.*statistic, 1e-8 * (1 + std::abs(want.*statistic)))
        << "member " << member++;
  }
}

template <class Compute>
void expect_definitions(Compute compute) {
  for (const auto& [chains, draws] : {std::pair(4, 1000), {1, 101}, {3, 333}, {65, 16}}) {
    SCOPED_TRACE(testing::Message() << chains << " x " << draws);
    const Simulated run = log_likelihoods(chains, draws, 0.6);
    Simulated predictive(run.variables, chains, draws, 0, 1);
    for (double& x : predictive.data) x = std::round(2 * x);
    const Numbers observed = {-1, 0, 0.5, 1, 2, 30};
    const std::vector<ObservationLoo> got = compute(LooDraws{run.view(), predictive.view(), observed.data()});
    for (std::size_t v = 0; v < run.variables; ++v) {
      expect_same(got[v], loo_by_definition(run.view().slice(v, 1), &predictive.at(v, 0, 0), observed[v]));
    }
  }
}

TEST(Loo, FollowsItsDefinitions) {
  expect_definitions([](const LooDraws& draws) { return pointwise_loo(draws); });
}

// As on a GPU, where tails of different lengths are padded to one width.
TEST(Loo, FollowsItsDefinitionsInBatches) {
  expect_definitions([](const LooDraws& draws) {
    std::vector<ObservationLoo> observations(draws.log_likelihood.variables);
    diagnostics::loo_on_host(draws, 4, observations);
    return observations;
  });
}

TEST(Loo, FollowsItsDefinitionsOnTheGpu) {
  if (!can_summarize_on_device()) GTEST_SKIP() << "there is no GPU";
  expect_definitions([](const LooDraws& draws) { return pointwise_loo(draws, true); });
}

// With a flat prior, the other n - 1 observations predict N(their mean, 1 + 1 / (n - 1)).
TEST(Loo, MatchesExactLeaveOneOutForANormalMean) {
  const Numbers y = {-1.2, 0.3, 0.8, -0.4, 1.9, 0.1, -0.7, 0.5, 1.1, -2.0};
  const auto n = static_cast<double>(y.size());
  const auto log_normal = [](double x, double variance) {
    return -0.5 * (x * x / variance + std::log(2 * std::numbers::pi * variance));
  };
  Simulated run(y.size(), 4, 1000, 0.3, 1);
  for (std::size_t i = 0; i < y.size(); ++i) {
    run.transform(i,
                  [&](double z, auto, auto) { return log_normal(y[i] - sum(y) / n - z / std::sqrt(n), 1); });
  }
  const std::vector<ObservationLoo> got = pointwise_loo({run.view()});
  for (std::size_t i = 0; i < y.size(); ++i) {
    EXPECT_NEAR(got[i].elpd_loo, log_normal(y[i] - (sum(y) - y[i]) / (n - 1), n / (n - 1)), 4 * got[i].mcse);
    EXPECT_LT(got[i].mcse, 0.03);
  }
}

TEST(Loo, TinyLikelihoodsDoNotUnderflow) {
  Simulated run = log_likelihoods(4, 250, 0.5);
  const std::vector<ObservationLoo> near = pointwise_loo({run.view()});
  for (double& x : run.data) x -= 2000;
  const std::vector<ObservationLoo> far = pointwise_loo({run.view()});
  for (std::size_t v = 0; v < run.variables; ++v) {
    EXPECT_NEAR(far[v].elpd_loo, near[v].elpd_loo - 2000, 1e-8);
    EXPECT_NEAR(far[v].elpd_waic, near[v].elpd_waic - 2000, 1e-8);
    EXPECT_NEAR(far[v].pareto_k, near[v].pareto_k, 1e-8);
    EXPECT_NEAR(far[v].mcse, near[v].mcse, 1e-8);
  }
}

TEST(Loo, AwkwardObservationsAreExactFlaggedOrUndefined) {
  Simulated run(6, 4, 100, 0, 2);
  run.transform(0, [](double, auto, auto) { return -1.5; });
  run.transform(1, [](double x, auto, auto) { return x > 0 ? -1 : -2; });
  run.transform(2, [](double x, auto, auto) { return -3000 * x * x; });
  run.at(3, 1, 7) = -HUGE_VAL;
  run.at(4, 1, 7) = HUGE_VAL;
  run.at(5, 1, 7) = undefined;
  const std::vector<ObservationLoo> got = pointwise_loo({run.view()});
  EXPECT_NEAR(got[0].elpd_loo, -1.5, 1e-14);
  EXPECT_NEAR(got[0].mcse, 0, 1e-14);
  EXPECT_TRUE(std::isnan(got[0].pareto_k) && std::isnan(got[1].pareto_k));
  EXPECT_NEAR(got[1].elpd_loo, -std::log((std::exp(1) + std::exp(2)) / 2), 4 * got[1].mcse);
  EXPECT_GT(got[2].pareto_k, 1);
  EXPECT_TRUE(std::isfinite(got[2].elpd_loo));
  for (const std::size_t v : {3, 4, 5}) EXPECT_TRUE(std::isnan(got[v].elpd_loo));

  const LooTotals totals = loo_totals(std::span(got).first(3), 400);
  EXPECT_EQ(totals.k_counts, (std::array<std::size_t, 3>{2, 0, 1}));
  EXPECT_NEAR(totals.k_threshold, 0.6157, 1e-4);
  EXPECT_TRUE(std::isnan(totals.mcse));
}

TEST(Loo, TooFewDrawsLeaveTheWeightsRaw) {
  const Numbers log_likelihood = {-1, -2, -3};
  const ObservationLoo got = pointwise_loo({DrawsView::dense(log_likelihood.data(), 1, 3, 1)})[0];
  EXPECT_NEAR(got.elpd_loo, std::log(3 / (std::exp(1) + std::exp(2) + std::exp(3))), 1e-14);
  EXPECT_EQ(got.pareto_k, HUGE_VAL);
}

TEST(Loo, SelectionSurvivesAMisleadingSample) {
  for (const std::size_t period : {1, 15, 16}) {
    Numbers keys = Simulated(1, 1, 4000, 0, period).data;
    for (std::size_t i = 0; i < 200; i += period) keys[i] -= 10;
    Numbers sorted(keys.size());
    std::vector<u32> order(keys.size());
    diagnostics::DrawSorter().sort_least(keys, 100, sorted.data(), order.data());
    for (std::size_t i = 0; i < 100; ++i) EXPECT_EQ(keys[order[i]], sorted[i]);
    std::ranges::sort(keys);
    EXPECT_TRUE(std::equal(keys.begin(), keys.begin() + 100, sorted.begin()));
  }
}

TEST(Weights, StackingFindsTheMixtureThatMadeTheData) {
  // Each of the first two models explains its own observations alone. The third is worse than their mixture.
  PointwiseScores elpd(3);
  for (int i = 0; i < 100; ++i) {
    elpd[0].push_back(i < 70 ? -2000 : -3000);
    elpd[1].push_back(i < 70 ? -3000 : -2000);
    elpd[2].push_back(-2001);
  }
  const Numbers weights = stacking_weights(elpd);
  EXPECT_NEAR(weights[0], 0.7, 1e-9);
  EXPECT_NEAR(weights[1], 0.3, 1e-9);
  EXPECT_NEAR(weights[2], 0, 1e-9);
  elpd[2] = elpd[0];
  EXPECT_NEAR(stacking_weights(elpd)[2], 0.35, 1e-3);
}

// At the optimum no model's mean density ratio is above 1.
TEST(Weights, StackingConvergesForModelsThatAreAlike) {
  Noise noise(3);
  PointwiseScores elpd(5);
  for (int i = 0; i < 500; ++i) {
    const double y = noise.normal();
    for (int model = 0; model < 5; ++model) elpd[model].push_back(-0.5 * std::pow(y - 0.03 * (model - 2), 2));
  }
  const Numbers weights = stacking_weights(elpd);
  for (const Numbers& scores : elpd) {
    double ratio = 0;
    for (std::size_t i = 0; i < scores.size(); ++i) {
      double mixture = 0;
      for (std::size_t model = 0; model < 5; ++model) mixture += weights[model] * std::exp(elpd[model][i]);
      ratio += std::exp(scores[i]) / mixture / 500;
    }
    EXPECT_LT(ratio, 1 + 1e-9);
  }
}

TEST(Weights, TheBootstrapTempersPseudoBma) {
  const PointwiseScores elpd = {{-1000, -1000}, {-1004, -998}};
  EXPECT_NEAR(pseudo_bma_weights(elpd)[0], 1 / (1 + std::exp(-2)), 1e-12);
  // The difference is 12 u - 4 for a uniform u. Its logistic has an sd of 0.38.
  const double exact = (std::log1p(std::exp(8)) - std::log1p(std::exp(-4))) / 12;
  EXPECT_NEAR(bootstrapped_pseudo_bma_weights(elpd)[0], exact, 4 * 0.38 / std::sqrt(1000));
}

}  // namespace
}  // namespace warpfrog
