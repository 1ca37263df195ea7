// The step that splits itself within a trajectory, in NUTS and HMC.
#include <algorithm>
#include <cmath>

#include "host/backends/cpu/cpu_backend.hpp"
#include "host/backends/cuda/device_backend.hpp"
#include "models/stan/model.hpp"
#include "tests/backends/calibration.hpp"
#include "tests/backends/chain_run.hpp"
#include "tests/backends/devices.hpp"

namespace warpfrog {
namespace {

constexpr Tuning adaptive{.max_depth = 10, .max_halvings = 10, .trajectory = 3};

double worst(const RankErrors& errors) {
  return std::max(std::abs(errors.location), std::abs(errors.spread));
}

TEST(AdaptiveStep, IsCalibratedOnAFunnel) {
  EXPECT_LT(worst(calibrate_nuts({adaptive})), 4);
  EXPECT_LT(worst(calibrate_hmc({adaptive})), 4);
}

TEST(AdaptiveStep, FailsCalibrationWithoutItsWayBackOrItsHalvings) {
  EXPECT_GT(worst(calibrate_nuts({.tuning = adaptive, .hides_the_way_back = true})), 4);
  EXPECT_GT(worst(calibrate_hmc({.tuning = adaptive, .hides_the_way_back = true})), 4);
  EXPECT_GT(worst(calibrate_nuts({{.max_depth = 10}})), 4);
}

Kernel kernel_of(const std::string& program, Sharing sharing = Sharing::solo) {
  return emit_log_density(Model(Program::from_text(program), {}, 1).trace_log_density(), sharing, true);
}

// Of one parameter, with a step of 0.8.
ChainRun run_on_cpu(const std::string& statements, const Tuning& tuning) {
  ChainRun run(1, 1000, 30, 0.8, tuning.max_depth);
  run.settings.tuning = tuning;
  run.advance(
      *make_cpu_backend(kernel_of("parameters { real x; } model { " + statements + " }"), nuts_sampler()));
  return run;
}

int most_steps(const ChainRun& run) { return std::ranges::max(run.stats, {}, &DrawStats::steps).steps; }

using AdaptiveStepOnCpu = NeedsHostCompiler;

TEST_F(AdaptiveStepOnCpu, CrossesAJumpInTheDensity) {
  const ChainRun run = run_on_cpu("x ~ std_normal(); if (x > 0.5) target += 2;", adaptive);
  const double above = std::erfc(0.5 / std::sqrt(2)) / 2;
  const double exact = above * std::exp(2) / (above * std::exp(2) + 1 - above);
  const auto share =
      static_cast<double>(std::ranges::count_if(run.last_draws(), [](double x) { return x > 0.5; })) / 1000;
  EXPECT_NEAR(share, exact, 4 * std::sqrt(exact * (1 - exact) / 1000));
  EXPECT_EQ(std::ranges::max(run.totals, {}, &ChainTotals::divergences).divergences, 0);
}

// All ten halvings would take a thousand gradients at each meeting.
TEST_F(AdaptiveStepOnCpu, SoonGivesUpAtAWall) {
  const ChainRun run = run_on_cpu("x ~ std_normal(); if (x > 0.5) target += negative_infinity();", adaptive);
  EXPECT_GT(std::ranges::count(run.stats, 1, &DrawStats::diverged), 1000);
  EXPECT_LT(most_steps(run), 50);
}

// A leaf takes about 64 substeps, which is all that a tree of depth 4 may take.
TEST_F(AdaptiveStepOnCpu, BoundsTheWorkOfATransition) {
  const ChainRun run = run_on_cpu("x ~ normal(0, 0.012);", {.max_depth = 4, .max_halvings = 10});
  EXPECT_EQ(std::ranges::max(run.stats, {}, &DrawStats::depth).depth, 1);
  double squares = 0;
  for (const double x : run.last_draws()) squares += std::pow(x / 0.012, 2) / 1000;
  EXPECT_NEAR(squares, 1, 4 * std::sqrt(2.0 / 1000));
}

using AdaptiveSteps = OnDevice;
RUN_ON_EACH_DEVICE(AdaptiveSteps);

// Launches are short, so that chains are parked in the middle of substeps.
TEST_P(AdaptiveSteps, SplitAlikeAsThreadsAndAsTeams) {
  constexpr int dimension = 37, chains = 34;
  const std::string stiff =
      "parameters { vector[37] x; } model { x[1] ~ normal(0, 0.05); x[2:] ~ std_normal(); }";
  for (const SamplerKind& sampler : {nuts_sampler(), find_sampler("hmc")}) {
    SCOPED_TRACE(sampler.type);
    const auto run_in_teams_of = [&](int team_size) {
      ChainRun run(dimension, chains, 2, 0.4, 6);
      run.settings.tuning = {.max_depth = 6, .max_halvings = 10, .trajectory = 2};
      const GpuPlan plan{
          .team_size = team_size, .steps_per_launch = 23, .workspace_bytes = std::size_t{1} << 30};
      const Sharing sharing = team_size == 1 ? Sharing::solo : Sharing::team;
      run.advance(*make_device_backend(device_, kernel_of(stiff, sharing), sampler, plan));
      return run;
    };
    const ChainRun threads = run_in_teams_of(1), teams = run_in_teams_of(32);
    for (std::size_t i = 0; i < threads.positions.size(); ++i)
      ASSERT_NEAR(teams.positions[i], threads.positions[i], 1e-9);
    // A fixed step of 0.4 would always diverge.
    EXPECT_EQ(std::ranges::count(threads.stats, 1, &DrawStats::diverged), 0);
    EXPECT_GT(std::ranges::count_if(threads.last_draws(), [](double x) { return x != 0; }),
              dimension * chains / 2);
  }
}

}  // namespace
}  // namespace warpfrog
