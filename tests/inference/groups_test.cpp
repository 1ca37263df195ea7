// Groups of chains, each with its own data, metric and verdict.
#include "host/backends/groups/groups.hpp"

#include <atomic>
#include <cmath>
#include <deque>

#include "host/backends/choose.hpp"
#include "host/backends/cuda/device_backend.hpp"
#include "host/backends/cuda/source.hpp"
#include "host/backends/emulated/device.hpp"
#include "host/backends/forced_regime.hpp"
#include "host/backends/groups/shared_gpu.hpp"
#include "host/backends/shards/thread_pool.hpp"
#include "host/support/stop.hpp"
#include "tests/inference/run.hpp"

namespace warpfrog {
namespace {

// The posterior of mu is normal, with the mean `centre` and the sd `sigma / sqrt(rows)`. That of nu is the
// standard normal.
Model location_model(int rows, double centre, double sigma) {
  static const Program program = Program::from_text(R"(
    data { int N; real centre; real<lower=0> sigma; }
    transformed data { vector[N] y = linspaced_vector(N, centre - sigma, centre + sigma); }
    parameters { real mu, nu; }
    model { y ~ normal(mu, sigma); nu ~ std_normal(); })");
  return {program, {{"N", {{}, {1.0 * rows}}}, {"centre", {{}, {centre}}}, {"sigma", {{}, {sigma}}}}, 1};
}

class Groups : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { SKIP_FOR(why_no_host_compiler()); }
};
INSTANTIATE_TEST_SUITE_P(, Groups, testing::Values("cpu", "emulated"),
                         [](const auto& test) { return test.param; });

TEST_P(Groups, HaveTheirOwnPosteriorsAndVerdicts) {
  struct Case {
    int rows;
    double centre, sigma;
  };
  // No one metric suits the first two. The third has invalid data, and the last no data at all.
  constexpr std::array<Case, 4> cases = {{{16, 1, 0.004}, {25, -300, 500}, {16, 0, -1}, {0, 0, 1}}};
  const RegimeScope regime({1, false});
  const auto fit = [&](std::size_t k) {
    return sample(
        location_model(cases[k].rows, cases[k].centre, cases[k].sigma),
        {.device = GetParam(), .chains = 8, .warmup = 100, .draws = 200, .seed = 1, .max_depth = 4});
  };
  std::array<SampleResult, cases.size()> results;
  const auto messages = run_groups(cases.size(), GetParam(), [&](std::size_t k) { results[k] = fit(k); });
  for (const std::size_t k : {0, 1}) {
    ASSERT_EQ(messages[k], std::nullopt);
    EXPECT_EQ(results[k].device, GetParam());
    EXPECT_TRUE(results[k].verdict.converged);
    expect_moments(results[k], "mu", cases[k].centre, cases[k].sigma / std::sqrt(cases[k].rows));
    expect_moments(results[k], "nu", 0, 1);
  }
  EXPECT_TRUE(mentions(messages[2].value_or(""), "sigma"));
  ASSERT_EQ(messages[3], std::nullopt);
  EXPECT_EQ(results[3].draws, 200);
  EXPECT_FALSE(results[3].verdict.converged);
  EXPECT_EQ(draws_of(results[1], "mu"), draws_of(fit(1), "mu"));
}

TEST_P(Groups, AllStopWhenTheMachineFails) {
  std::atomic<int> begun = 0;
  const auto work = [&](std::size_t) {
    if (begun++ == 0) throw std::length_error("planted");
    while (true) throw_if_stopped();
  };
  EXPECT_THROW(run_groups(100000, GetParam(), work), std::length_error);
  EXPECT_LT(begun, 100000);
}

using SharedGpus = NeedsHostCompiler;

// The emulated device has seats for 8 groups, so the others wait in the queue.
TEST_F(SharedGpus, GiveEachGroupItsOwnTablesInTeamsAndInBatches) {
  const Program program = Program::from_text(R"(
    data { int N; }
    transformed data { matrix[N, 33] x; for (n in 1:N) for (k in 1:33) x[n, k] = sin(n * k + N); }
    parameters { vector[33] b; }
    model { ones_int_array(N) ~ bernoulli_logit(x * b); })");
  // The points pick the first and the last column.
  std::vector<double> points(66);
  points.front() = points.back() = 1;
  for (const bool is_batched : {false, true}) {
    const RegimeScope regime({32, is_batched});
    std::vector<std::vector<double>> found(11);
    run_groups(found.size(), "emulated", [&](std::size_t group) {
      const Graph graph =
          Model(program, {{"N", {{}, {40.0 + static_cast<double>(group)}}}}, 1).trace_log_density();
      EXPECT_GT(emit_log_density(graph, Sharing::batched).phases(), 1);
      const Placement placement = choose_backend(graph, nuts_sampler(), "auto", 2);
      EXPECT_EQ(placement.device, "emulated");
      found[group] = placement.backend->evaluate(points.data(), 2).log_densities;
    });
    for (int rows = 40; const std::vector<double>& own : found) {
      ASSERT_EQ(own.size(), 2);
      for (const int k : {1, 33}) {
        double exact = 0;
        for (int n = 1; n <= rows; ++n) exact -= std::log1p(std::exp(-std::sin(n * k + rows)));
        EXPECT_NEAR(own[k / 33], exact, 1e-10);
      }
      ++rows;
    }
  }
}

// The device fails at its second launch.
TEST_F(SharedGpus, MakeOneLaunchForAllAndShareItsFailure) {
  constexpr std::size_t groups = 3;
  const auto gpu =
      std::make_shared<SharedGpu>(open_emulated_device(1, {emulated::Fault::Kind::launch, 1}), groups);
  std::array<std::optional<JointLaunches::Member>, groups> members;
  for (auto& member : members) member.emplace(gpu->launches());
  at_once(groups, [&](std::size_t k) {
    const auto centre = static_cast<double>(k + 2);
    const auto backend = make_device_backend(
        gpu, emit_log_density(location_model(16, centre, 4).trace_log_density(), Sharing::solo),
        nuts_sampler(), {.shared_bytes = 1 << 15, .workspace_bytes = 1 << 20});
    // The groups have one, two and three blocks.
    const std::size_t count = 1 + 32 * k;
    const std::vector<double> origins(2 * count);
    EXPECT_NO_THROW({
      const Densities densities = backend->evaluate(origins.data(), count);
      for (std::size_t i = 0; i < count; ++i) EXPECT_NEAR(densities.gradients[2 * i], centre, 1e-12);
    });
    EXPECT_THROW(backend->evaluate(origins.data(), count), std::runtime_error);
    members[k].reset();
  });
}

TEST(Nvrtc, CompilesJointTasks) {
  SKIP_FOR(why_no_nvrtc(90));
  EXPECT_FALSE(compile_to_cubin(joint_source(tasks_source()), 90).empty());
}

}  // namespace
}  // namespace warpfrog
