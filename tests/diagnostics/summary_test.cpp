#include "diagnostics/summary.hpp"

#include <gtest/gtest.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <cmath>
#include <memory>
#include <utility>

#ifdef WARPFROG_DEVICE_DIAGNOSTICS
#include <cuda_runtime_api.h>
#endif

#include "diagnostics/normal_scores.hpp"
#include "diagnostics/systems/entry.hpp"
#include "host/support/error.hpp"
#include "tests/diagnostics/definitions.hpp"
#include "tests/diagnostics/simulate.hpp"

namespace warpfrog {
namespace {

constexpr std::pair<const char*, double Summary::*> statistics[] = {{"mean", &Summary::mean},
                                                                    {"sd", &Summary::sd},
                                                                    {"q5", &Summary::q5},
                                                                    {"q50", &Summary::q50},
                                                                    {"q95", &Summary::q95},
                                                                    {"hdi_low", &Summary::hdi_low},
                                                                    {"hdi_high", &Summary::hdi_high},
                                                                    {"mcse_mean", &Summary::mcse_mean},
                                                                    {"mcse_sd", &Summary::mcse_sd},
                                                                    {"ess_bulk", &Summary::ess_bulk},
                                                                    {"ess_tail", &Summary::ess_tail},
                                                                    {"rhat", &Summary::rhat},
                                                                    {"rhat_nested", &Summary::rhat_nested}};

void expect_same(const Summary& got, const Summary& want, double tolerance = 1e-9) {
  for (const auto& [name, statistic] : statistics) {
    const double a = got.*statistic;
    const double b = want.*statistic;
    EXPECT_TRUE(a == b || (std::isnan(a) && std::isnan(b)) ||
                std::abs(a - b) <= tolerance * (1 + std::abs(b)))
        << name << " is " << a << ", not " << b;
  }
}

// One variable of each awkward kind, after a plain one.
Simulated awkward(std::size_t chains, std::size_t draws, double correlation) {
  Simulated run(8, chains, draws, correlation, chains + draws);
  run.transform(1, [](double x, auto, auto) { return std::round(2 * x); });
  run.transform(2, [](double x, auto, auto) { return x > 0.7; });
  run.transform(3, [](double, auto, auto) { return 2.5; });
  run.transform(4, [](double x, auto, auto) { return std::exp(8 * x); });
  run.transform(5, [](double x, std::size_t chain, auto) { return chain == 0 ? x + 3 : x; });
  run.transform(6, [](double x, std::size_t chain, auto) { return chain == 0 ? 4 * x : x; });
  run.transform(7, [](double x, auto, auto) { return std::fmax(x, 0); });
  return run;
}

Chains chains_of(Simulated& run, std::size_t variable) {
  Chains chains;
  for (std::size_t chain = 0; chain < run.chains; ++chain) {
    chains.emplace_back(&run.at(variable, chain, 0), &run.at(variable, chain, 0) + run.draws);
  }
  return chains;
}

enum class Place { host, host_in_batches, device, device_in_batches };

void PrintTo(Place place, std::ostream* out) {
  constexpr const char* names[] = {"host", "host_in_batches", "device", "device_in_batches"};
  *out << names[static_cast<int>(place)];
}

class Summaries : public testing::TestWithParam<Place> {
 protected:
  void SetUp() override {
    if (GetParam() >= Place::device && !can_summarize_on_device()) GTEST_SKIP() << "no GPU";
  }

  DrawsView place(const Simulated& run) {
    DrawsView view = run.view();
#ifdef WARPFROG_DEVICE_DIAGNOSTICS
    if (GetParam() >= Place::device) {
      void* memory = nullptr;
      EXPECT_EQ(cudaMalloc(&memory, run.data.size() * sizeof(double)), cudaSuccess);
      device_memory_.reset(memory, cudaFree);
      EXPECT_EQ(cudaMemcpy(memory, view.data, run.data.size() * sizeof(double), cudaMemcpyHostToDevice),
                cudaSuccess);
      view.data = static_cast<const double*>(memory);
      view.memory = Memory::device;
    }
#endif
    return view;
  }

  std::vector<Summary> of(const DrawsView& view, const SummaryOptions& options = {}) {
    if (GetParam() == Place::host || GetParam() == Place::device) return summarize(view, options);
    std::vector<Summary> summaries(view.variables);
    const auto entry =
        view.memory == Memory::host ? diagnostics::summarize_on_host : diagnostics::summarize_on_device;
    entry(view, options, 3, summaries);
    return summaries;
  }

  std::vector<Summary> of(const Simulated& run, const SummaryOptions& options = {}) {
    return of(place(run), options);
  }

  void expect_definitions(Simulated run, const SummaryOptions& options) {
    const std::vector<Summary> summaries = of(run, options);
    for (std::size_t v = 0; v < run.variables; ++v) {
      SCOPED_TRACE(testing::Message() << run.chains << " x " << run.draws << ", variable " << v);
      expect_same(summaries[v], summary_by_definition(chains_of(run, v), options));
    }
  }

 private:
  std::shared_ptr<void> device_memory_;
};

INSTANTIATE_TEST_SUITE_P(, Summaries,
                         testing::Values(Place::host, Place::host_in_batches, Place::device,
                                         Place::device_in_batches),
                         testing::PrintToStringParamName());

// Each walker alone is nearly white noise, but a slow part that an ensemble shares decides the error of the
// mean.
TEST(Walkers, EffectiveSizeAllowsForWhatAnEnsembleShares) {
  constexpr std::size_t ensembles = 4, walkers = 32, draws = 2000;
  Simulated own(1, ensembles * walkers, draws, 0, 1);
  const Summary independent = summarize(own.view().in_ensembles_of(walkers)).front();
  EXPECT_NEAR(independent.ess_bulk / (ensembles * walkers * draws), 1, 0.1);

  Simulated shared(1, ensembles, draws, 0.6, 2);
  own.transform(0, [&](double x, std::size_t chain, std::size_t draw) {
    return x + 0.3 * shared.at(0, chain / walkers, draw);
  });
  const double error = std::sqrt((1.0 / walkers + 0.09 * (1 + 0.6) / (1 - 0.6)) / (ensembles * draws));
  const Summary allowed = summarize(own.view().in_ensembles_of(walkers)).front();
  EXPECT_NEAR(allowed.mcse_mean / error, 1, 0.1);
  EXPECT_NEAR(allowed.ess_bulk * error * error / 1.09, 1, 0.2);
  EXPECT_LT(rough_ess(own.view().in_ensembles_of(walkers)), 1.2 * allowed.ess_bulk);
  EXPECT_LT(summarize(own.view()).front().mcse_mean, error / 2);
}

TEST_P(Summaries, MatchTheDefinitions) {
  expect_definitions(awkward(4, 200, 0.6), {.superchains = 2});
  expect_definitions(awkward(7, 101, -0.7), {.hdi_mass = 0.5, .superchains = 7});
  expect_definitions(awkward(65, 16, 0.3), {.superchains = 5});
  expect_definitions(awkward(1, 333, 0.9), {});
}

TEST_P(Summaries, MatchTheDefinitionsForTheShortestChains) {
  for (std::size_t draws = 1; draws <= 13; ++draws) {
    expect_definitions(Simulated(2, 1, draws, 0.2, draws), {});
    expect_definitions(Simulated(2, 6, draws, 0.2, draws), {.superchains = 3});
  }
}

TEST_P(Summaries, MatchTheDefinitionsForLongStickyChains) {
  Simulated run(3, 3, 1201, 0.5, 1);
  for (const std::size_t v : {0, 2}) {
    run.transform(v, [](double x, std::size_t chain, std::size_t draw) {
      return x + 4.0 * chain + std::sin(draw / 150.0);
    });
  }
  expect_definitions(run, {});
}

TEST_P(Summaries, EstimateTheKnownEssOfAutoregressions) {
  for (const double correlation : {-0.3, 0.0, 0.8}) {
    const Summary summary = of(Simulated(1, 64, 2000, correlation, 2))[0];
    const double ess = 128000 * (1 - correlation) / (1 + correlation);
    EXPECT_NEAR(summary.ess_bulk / ess, 1, 0.1);
    EXPECT_NEAR(summary.mcse_mean * std::sqrt(ess), 1, 0.05);
    EXPECT_NEAR(summary.q95, 1.645, 0.05);
    EXPECT_NEAR(summary.hdi_high, 1.881, 0.1);
  }
}

TEST_P(Summaries, SeeTheAutocorrelationTimeInsideShortChainsThatDisagree) {
  Simulated run(1, 2048, 50, 1.0 / 3, 3);
  EXPECT_NEAR(of(run)[0].mixing.location.autocorrelation_time, 2, 0.15);
  run.transform(0, [](double x, std::size_t chain, auto) { return x + chain % 2; });
  EXPECT_NEAR(of(run)[0].mixing.location.autocorrelation_time, 2, 0.15);
}

TEST_P(Summaries, SurviveExtremeScalesAndOffsets) {
  const Simulated run(1, 4, 100, 0.3, 4);
  const Summary plain = of(run)[0];
  for (const double scale : {1e-200, 1e200}) {
    Simulated scaled = run;
    scaled.transform(0, [=](double x, auto, auto) { return x * scale; });
    const Summary summary = of(scaled)[0];
    EXPECT_NEAR(summary.sd / scale, plain.sd, 1e-12);
    EXPECT_NEAR(summary.mcse_sd / scale, plain.mcse_sd, 1e-12);
    EXPECT_NEAR(summary.ess_bulk, plain.ess_bulk, 1e-9);
  }
  Simulated shifted = run;
  shifted.transform(0, [](double x, auto, auto) { return 1e9 + 1e-3 * x; });
  EXPECT_NEAR(of(shifted)[0].sd * 1e3, plain.sd, 1e-4);
}

TEST_P(Summaries, KeepNonFiniteDrawsToTheirOwnVariable) {
  Simulated run(5, 4, 50, 0.3, 5);
  const std::vector<Summary> before = of(run);
  run.at(0, 1, 7) = undefined;
  run.at(2, 3, 9) = HUGE_VAL;
  run.transform(3, [](double x, auto, auto) { return x < 1 ? -HUGE_VAL : HUGE_VAL; });
  const std::vector<Summary> after = of(run, {});
  expect_same(after[0], {});
  expect_same(after[1], before[1], 0);
  expect_same(after[4], before[4], 0);
  EXPECT_EQ(after[2].mean, HUGE_VAL);
  EXPECT_NEAR(after[2].q50, before[2].q50, 0.1);
  EXPECT_NEAR(after[2].rhat, before[2].rhat, 0.02);
  EXPECT_TRUE(std::isnan(after[2].sd) && std::isnan(after[2].mcse_mean) && std::isnan(after[2].ess_tail));
  EXPECT_EQ(after[3].q50, -HUGE_VAL);
  EXPECT_EQ(after[3].q95, HUGE_VAL);
}

TEST_P(Summaries, ReadAnyLayout) {
  Simulated run = awkward(5, 31, 0.4);
  Simulated transposed = run;
  for (std::size_t v = 0; v < run.variables; ++v) {
    for (std::size_t i = 0; i < 5 * 31; ++i) transposed.data[i * run.variables + v] = run.at(v, i % 5, i / 5);
  }
  const std::vector<Summary> want = of(run);
  DrawsView view = place(transposed);
  view.variable_stride = 1;
  view.chain_stride = run.variables;
  view.draw_stride = 5 * run.variables;
  const std::vector<Summary> got = of(view);
  for (std::size_t v = 0; v < run.variables; ++v) expect_same(got[v], want[v], 0);
}

TEST_P(Summaries, FindFrozenAndOutlyingChains) {
  Simulated run(4, 9, 60, 0.3, 6);
  run.transform(1, [](double x, std::size_t chain, auto) { return chain % 4 == 0 ? 0.5 : x; });
  run.transform(2, [](double x, auto, auto) { return std::round(x); });
  run.transform(3, [](double x, std::size_t chain, auto) { return chain == 7 ? x - 5 : x; });
  const std::vector<Summary> summaries = of(run);
  for (std::size_t v = 0; v < 4; ++v) {
    EXPECT_EQ(summaries[v].mixing.frozen_chains, v == 1 ? 3 : 0);
    EXPECT_EQ(summaries[v].mixing.discrete, v == 2);
  }
  EXPECT_EQ(summaries[3].mixing.location.outlier_chain, 7);
}

TEST_P(Summaries, RoughEssIsCloseToTheSmallestEss) {
  Simulated run(5, 8, 1000, -0.2, 7);
  run.transform(0, [](double, auto, auto) { return 1; });
  run.at(1, 0, 0) = undefined;
  Simulated sticky(1, 8, 1000, 0.8, 8);
  run.transform(
      3, [&](double, std::size_t chain, std::size_t draw) { return std::exp(sticky.at(0, chain, draw)); });
  EXPECT_NEAR(rough_ess(place(run)) / of(run)[3].ess_bulk, 1, 0.15);
  EXPECT_TRUE(std::isnan(rough_ess(place(Simulated(1, 4, 3, 0, 9)))));
}

TEST(Summarize, DoesNotDependOnTheNumberOfThreads) {
  const Simulated run(40, 7, 201, 0.5, 10);
  const tbb::global_control allow(tbb::global_control::max_allowed_parallelism, 5);
  const auto with = [&](int threads) {
    return tbb::task_arena(threads).execute([&] { return summarize(run.view()); });
  };
  const std::vector<Summary> one = with(1);
  const std::vector<Summary> five = with(5);
  for (std::size_t v = 0; v < run.variables; ++v) expect_same(five[v], one[v], 0);
}

TEST(Summarize, CopiesHostDrawsToTheDeviceOrSaysThatItCannot) {
  const Simulated run(3, 7, 65, 0.5, 12);
  if (can_summarize_on_device()) {
    expect_same(summarize(run.view(), {.use_device = true})[2], summarize(run.view())[2]);
  } else {
    EXPECT_THROW(summarize(run.view(), {.use_device = true}), std::runtime_error);
  }
}

TEST(Summarize, RefusesOptionsThatDoNotSuitTheDraws) {
  const Simulated run(1, 6, 10, 0, 11);
  EXPECT_THROW(summarize(run.view(), {.superchains = 4}), UserError);
  for (const double mass : {0.0, 1.0, undefined})
    EXPECT_THROW(summarize(run.view(), {.hdi_mass = mass}), UserError);
  EXPECT_THROW(summarize(DrawsView::dense(nullptr, 1, 1 << 16, 1 << 16)), UserError);
}

TEST(Summarize, LeavesEverythingUndefinedWithoutDraws) {
  expect_same(summarize(DrawsView::dense(nullptr, 1, 4, 0)).at(0), {});
}

TEST(NormalScores, InvertTheNormalDistribution) {
  for (const std::size_t size : {1, 2, 7, 100'000}) {
    const std::vector<double> scores = diagnostics::normal_scores(size);
    ASSERT_EQ(scores.size(), 2 * size - 1);
    for (std::size_t i = 0; i < scores.size(); ++i) {
      const double probability = (1 + i / 2.0 - 0.375) / (size + 0.25);
      ASSERT_NEAR(std::erfc(-scores[i] / std::sqrt(2)) / 2 / probability, 1, 2e-12) << i << " of " << size;
    }
  }
}

}  // namespace
}  // namespace warpfrog
