// The device's summaries, with the stand-in as their card, against the host's.
#include <cmath>

#include "diagnostics/device_usage.hpp"
#include "diagnostics/loo.hpp"
#include "diagnostics/systems/entry.hpp"
#include "host/backends/cuda/driver.hpp"
#include "tests/diagnostics/simulate.hpp"
#include "tests/stand_in/stand_in.hpp"

namespace warpfrog {
namespace {

using DeviceSummaries = StandIn;

void expect_close(double got, double want) {
  EXPECT_TRUE(got == want || (std::isnan(got) && std::isnan(want)) ||
              std::abs(got - want) < 1e-9 * (1 + std::abs(want)))
      << got << " is not " << want;
}

Simulated awkward(std::size_t chains, std::size_t draws, double correlation) {
  Simulated run(11, chains, draws, correlation, chains + draws);
  run.transform(1, [](double x, auto, auto) { return std::round(2 * x); });  // with ties, and both zeros
  run.transform(2, [](double, auto, auto) { return 2.5; });
  run.transform(3, [](double x, auto, auto) { return -std::exp(8 * x); });
  run.transform(4, [](double x, std::size_t chain, auto) { return chain == 0 ? x + 3 : x; });
  run.transform(5, [](double x, auto, std::size_t draw) { return draw == 2 ? undefined : x; });
  run.transform(9, [](double x, auto, std::size_t draw) { return draw == 1 ? -HUGE_VAL : x; });
  return run;
}

// As a run keeps them: [draw][chain][variable].
struct DrawsOnCard {
  DrawsOnCard(Device& device, Simulated& run) {
    std::vector<double> rows;
    for (std::size_t draw = 0; draw < run.draws; ++draw) {
      for (std::size_t chain = 0; chain < run.chains; ++chain) {
        for (std::size_t v = 0; v < run.variables; ++v) rows.push_back(run.at(v, chain, draw));
      }
    }
    numbers = DeviceArray<double>(device, rows);
    view = {numbers.data(), Memory::device,
            run.variables,  run.chains,
            run.draws,      1,
            run.variables,  run.chains * run.variables};
  }

  DeviceArray<double> numbers;
  DrawsView view;
};

TEST_F(DeviceSummaries, MatchTheHostsForStridedDrawsOnASecondCard) {
  set("STAND_IN_CARDS", "2");
  const auto device = open_cuda_device(1);
  // The second is long enough to be reduced in parts, and the third sticky enough for the Fourier transform.
  for (Simulated run : {awkward(6, 7, 0.2), awkward(128, 67, 0.5), awkward(2, 1200, 0.999)}) {
    const DrawsOnCard draws(*device, run);
    const SummaryOptions options{.superchains = 2};
    const std::vector<Summary> want = summarize(run.view(), options);
    for (const std::size_t batch_size : {1, 3, 11}) {
      std::vector<Summary> got(run.variables);
      diagnostics::summarize_on_device(draws.view, options, batch_size, got);
      for (std::size_t v = 0; v < run.variables; ++v) {
        SCOPED_TRACE(testing::Message()
                     << run.chains << " chains, batches of " << batch_size << ", variable " << v);
        for (const auto statistic :
             {&Summary::mean, &Summary::sd, &Summary::q5, &Summary::q50, &Summary::q95, &Summary::hdi_low,
              &Summary::hdi_high, &Summary::mcse_mean, &Summary::mcse_sd, &Summary::ess_bulk,
              &Summary::ess_tail, &Summary::rhat, &Summary::rhat_nested})
          expect_close(got[v].*statistic, want[v].*statistic);
      }
    }
    expect_close(rough_ess(draws.view), rough_ess(run.view()));
  }
}

TEST_F(DeviceSummaries, LooMatchesTheHosts) {
  const Simulated log_likelihood(5, 4, 301, 0.3, 1), predictive(5, 4, 301, 0, 2);
  const std::vector<double> observed = {-1, 0, 0.5, 1, 2};
  const LooDraws draws{log_likelihood.view(), predictive.view(), observed.data()};
  const std::vector<ObservationLoo> got = pointwise_loo(draws, true), want = pointwise_loo(draws, false);
  for (std::size_t i = 0; i < want.size(); ++i) {
    for (const auto statistic : {&ObservationLoo::elpd_loo, &ObservationLoo::p_waic, &ObservationLoo::mcse,
                                 &ObservationLoo::pareto_k, &ObservationLoo::below})
      expect_close(got[i].*statistic, want[i].*statistic);
  }
}

TEST_F(DeviceSummaries, AllocateOnceAndCopyNoDraws) {
  const auto device = open_cuda_device();
  Simulated run(8, 512, 100, 0, 1);
  DrawsOnCard draws(*device, run);
  const SummaryTraffic before = summary_traffic();
  summarize(draws.view);
  for (draws.view.draws = 20; draws.view.draws <= run.draws; draws.view.draws += 20) rough_ess(draws.view);
  EXPECT_EQ(summary_traffic().allocations - before.allocations, 1);
  EXPECT_LT(summary_traffic().bytes - before.bytes, run.data.size() * sizeof(double) / 100);
}

}  // namespace
}  // namespace warpfrog
