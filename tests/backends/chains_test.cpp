// The fused kernel on a density written by hand, whose answers are known.
#include <cmath>

#include "host/backends/cuda/card_shares.hpp"
#include "host/backends/cuda/device_backend.hpp"
#include "tests/backends/chain_run.hpp"
#include "tests/backends/devices.hpp"

namespace warpfrog {
namespace {

// More than one warp, and not a whole number of them.
constexpr int dimension = 37;

// x[i] is normal with mean i / 10 and sd 1. Each thread works on numbers that another one wrote.
Kernel shifted_normal(const std::string& barrier = "team.sync();") {
  Kernel kernel{
      .indexes = {dimension}, .inputs = dimension, .value_slots = 2 * dimension, .adjoint_slots = dimension};
  for (int i = 0; i < dimension; ++i) kernel.numbers.push_back(i / 10.0);
  kernel.source = R"(
    namespace warpfrog {
    template <class T, class Team, class Memory>
    WF_INLINE T log_density(const Team& team, Tables tables, Memory value, Memory adjoint) {
      const int n = tables.indexes[0];
      for_each(team, n, [&](int i) { value[n + i] = value[n - 1 - i] - tables.numbers[n - 1 - i]; });
      )" + barrier +
                  R"(
      T sum = 0;
      for_each(team, n, [&](int i) {
        const T residual = value[n + (i + 1) % n];
        adjoint[n - 1 - (i + 1) % n] = -residual;
        sum -= residual * residual / 2;
      });
      sum = team.sum(sum);
      team.sync();
      return sum;
    }
    })";
  return kernel;
}

constexpr size_t plenty = size_t{1} << 30;

GpuPlan global_plan(int team_size) { return {.team_size = team_size, .workspace_bytes = plenty}; }

// Its metric has a centre, a scale and one stretched direction.
ChainRun run_chains(std::shared_ptr<Gpu> device, const GpuPlan& plan, int chains, int draws,
                    Kernel kernel = shifted_normal()) {
  ChainRun run(dimension, chains, draws, 0.45, 6);
  run.settings.metric.rank = 1;
  const int stride = run.settings.metric.stride();
  run.metric.resize(run.settings.metric.size(), 0);
  for (int i = 0; i < dimension; ++i) {
    run.metric[i] = 1;
    run.metric[stride + i] = 0.8 + 0.01 * i;
    run.metric[2 * stride + i] = 1 / std::sqrt(dimension);
  }
  run.metric.back() = 1.3;
  run.advance(*make_device_backend(std::move(device), std::move(kernel), nuts_sampler(), plan));
  return run;
}

void expect_close(const std::vector<double>& a, const std::vector<double>& b) {
  ASSERT_EQ(a.size(), b.size());
  for (size_t i = 0; i < a.size(); ++i) ASSERT_NEAR(a[i], b[i], 1e-9) << "at " << i;
}

using Chains = OnDevice;
RUN_ON_EACH_DEVICE(Chains);

TEST_P(Chains, DrawFromTheTarget) {
  constexpr int chains = 65;
  constexpr int draws = 20;
  for (const int team_size : {1, 32}) {
    const ChainRun run = run_chains(device_, global_plan(team_size), chains, draws);
    // The last draws of different chains are independent.
    double sum = 0;
    double squares = 0;
    for (int chain = 0; chain < chains; ++chain) {
      const int draw = (draws - 1) * chains + chain;
      double chain_squares = 0;
      for (int i = 0; i < dimension; ++i) {
        const double residual = run.positions[draw * dimension + i] - i / 10.0;
        ASSERT_NEAR(run.gradients[draw * dimension + i], -residual, 1e-9);
        sum += residual;
        chain_squares += residual * residual;
      }
      ASSERT_NEAR(run.stats[draw].log_density, -chain_squares / 2, 1e-9);
      squares += chain_squares;
    }
    constexpr double count = chains * dimension;
    EXPECT_NEAR(sum / count, 0, 4 * std::sqrt(1 / count));
    EXPECT_NEAR(squares / count, 1, 4 * std::sqrt(2 / count));
  }
}

TEST_P(Chains, EveryTeamSizeAndChainCountFollowsTheSamePath) {
  const ChainRun reference = run_chains(device_, global_plan(1), 65, 3);
  for (const int team_size : {1, 32, 128}) {
    for (const int chains : {1, 7, 65}) {
      const ChainRun run = run_chains(device_, global_plan(team_size), chains, 3);
      std::vector<double> expected = reference.last_draws();
      expected.resize(run.starts.size());
      expect_close(run.last_draws(), expected);
      EXPECT_EQ(run.totals.back().gradients, reference.totals[chains - 1].gradients);
    }
  }
}

TEST_P(Chains, ShortLaunchesTurnsAndSharedMemoryDoNotChangeTheDraws) {
  for (const int team_size : {1, 32, 128}) {
    const int chains = team_size == 1 ? 65 : 7;
    const ChainRun reference = run_chains(device_, global_plan(team_size), chains, 3);
    // For a team these hold nothing, the model and a few vectors, and everything. For threads they hold
    // nothing, one vector without the model, and the model and about half of the vectors.
    const size_t a_few = team_size == 1 ? 20000 : 4000;
    for (const size_t shared_bytes : {size_t{0}, a_few, device_->card().shared_bytes}) {
      const GpuPlan plan{.team_size = team_size,
                         .steps_per_launch = 5,
                         .shared_bytes = shared_bytes,
                         .workspace_bytes = 20000};
      expect_close(run_chains(device_, plan, chains, 3).positions, reference.positions);
    }
  }
}

TEST_P(Chains, TheOrderOfThreadsChangesNoBit) {
  for (const int team_size : {1, 32, 128}) {
    const GpuPlan plan{
        .team_size = team_size, .steps_per_launch = 11, .shared_bytes = 40000, .workspace_bytes = plenty};
    EXPECT_EQ(run_chains(open(2), plan, 7, 5).positions, run_chains(open(3), plan, 7, 5).positions);
  }
}

using SmallDevice = NeedsHostCompiler;

TEST_F(SmallDevice, TakesALaunchThatOutgrowsItInParts) {
  constexpr size_t memory = 100'000;
  const auto small = [] { return open_emulated_device(1, {}, memory); };
  const GpuPlan plan{.team_size = 32, .workspace_bytes = memory / 2};
  const ChainRun whole = run_chains(open_emulated_device(), global_plan(32), 65, 4);
  const ChainRun parts = run_chains(small(), plan, 65, 4);
  EXPECT_EQ(parts.positions, whole.positions);
  EXPECT_EQ(parts.gradients, whole.gradients);
  EXPECT_THROW(run_chains(small(), global_plan(32), 65, 4), std::runtime_error);

  const auto backend = make_device_backend(small(), shifted_normal(), nuts_sampler(), plan);
  expect_close(backend->evaluate(whole.positions.data(), whole.stats.size()).gradients, whole.gradients);
}

TEST_F(SmallDevice, AFullBackEndLeavesEveryOtherShareFree) {
  const auto device = open_emulated_device(1, {}, 4 << 20);
  const GpuPlan plan{.team_size = 32, .workspace_bytes = bytes_of(CardShare::backend, device->card())};
  const auto backend = make_device_backend(device, shifted_normal(), nuts_sampler(), plan);
  backend->reserve(1 << 20, 10);
  constexpr size_t points = 300;
  backend->evaluate(std::vector<double>(points * dimension).data(), points);
  size_t rest = backend->room();
  for (const CardShare share : {CardShare::output_values, CardShare::output_inputs, CardShare::output_kernel,
                                CardShare::staged_draws, CardShare::summary_scratch})
    rest += bytes_of(share, device->card());
  EXPECT_NO_THROW(DeviceArray<std::byte>(*device, rest));
}

TEST(CardShares, ALaptopSummarisesAnOrdinaryRunButNotAHugeOne) {
  const Card laptop{.free_bytes = size_t{3} << 30};
  EXPECT_TRUE(has_room_for_summaries(laptop, size_t{65536} * 40));
  EXPECT_FALSE(has_room_for_summaries(laptop, size_t{1'000'000} * 40));
}

using PlantedFault = NeedsHostCompiler;

TEST_F(PlantedFault, AMissingBarrierSpoilsTheGradient) {
  const std::vector<double> origin(dimension);
  const auto log_density = [&](Kernel kernel) {
    return make_device_backend(open_emulated_device(), std::move(kernel), nuts_sampler(), global_plan(32))
        ->evaluate(origin.data(), 1)
        .log_densities[0];
  };
  EXPECT_NEAR(log_density(shifted_normal()), -81.03, 1e-9);
  EXPECT_TRUE(std::isnan(log_density(shifted_normal(""))));
}

}  // namespace
}  // namespace warpfrog
