// A ChainSet on the CPU and on a GPU: what it reduces where the chains are, and what comes to the host.
#include <cmath>
#include <numeric>

#include "host/backends/cpu/cpu_backend.hpp"
#include "host/backends/cuda/device_backend.hpp"
#include "host/inference/chains/chain_set.hpp"
#include "tests/backends/devices.hpp"
#include "tests/inference/run.hpp"

namespace warpfrog {
namespace {

// More than one tile of columns and one block of chains, and a whole number of neither.
constexpr std::size_t set_dimension = 35;
constexpr std::size_t set_chains = 67;
constexpr Tuning short_trees{.max_depth = 2};

class ChainSets : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() != "cuda") SKIP_FOR(why_no_host_compiler());
    try {
      gpu_ = GetParam() == "cuda"       ? open_cuda_device()
             : GetParam() == "emulated" ? open_emulated_device()
                                        : nullptr;
    } catch (const NoGpu& error) {
      GTEST_SKIP() << error.what();
    }
  }

  // Chains of a standard normal, which start at the origin.
  ChainSet& make_chains(std::size_t workspace_bytes = 1 << 30, bool uses_gradient = true) {
    const Model model(Program::from_text("parameters { vector[35] x; } model { x ~ std_normal(); }"), {}, 1);
    Kernel kernel = emit_log_density(model.trace_log_density(), Sharing::solo);
    chain_set_.reset();
    backend_ = gpu_ ? make_device_backend(gpu_, std::move(kernel), nuts_sampler(),
                                          {.workspace_bytes = workspace_bytes})
                    : make_cpu_backend(std::move(kernel), nuts_sampler());
    const ChainShape shape{.chains = set_chains, .superchains = 1, .uses_gradient = uses_gradient};
    chain_set_.emplace(*backend_, shape, 1, Metric::identity(set_dimension));
    chain_set_->place_superchains(std::vector<double>(set_dimension));
    chain_set_->step_sizes.assign(set_chains, 0.5);
    return *chain_set_;
  }

  std::shared_ptr<Gpu> gpu_;
  std::unique_ptr<Backend> backend_;
  std::optional<ChainSet> chain_set_;
};

INSTANTIATE_TEST_SUITE_P(, ChainSets, testing::Values("cpu", "emulated", "cuda"),
                         [](const auto& test) { return test.param; });

double mean_of(const std::vector<double>& x) {
  return std::reduce(x.begin(), x.end()) / static_cast<double>(x.size());
}

double variance_of(std::vector<double> x) {
  const double mean = mean_of(x);
  for (double& value : x) value = (value - mean) * (value - mean);
  return mean_of(x);
}

TEST_P(ChainSets, ReduceAWindowAsItsDefinitionsSay) {
  ChainSet& chains = make_chains();
  chains.warm_up(9, 1, short_trees);
  const HostDraws all = chains.window.download();
  chains.window.keep_last(7);
  const auto series = [&](std::size_t chain, std::size_t column, std::size_t first, std::size_t end) {
    std::vector<double> values;
    for (std::size_t row = first * set_chains + chain; row < end * set_chains; row += set_chains)
      values.push_back(column < set_dimension ? all.positions[row * set_dimension + column]
                                              : all.stats[row].log_density);
    return values;
  };

  const std::vector<ChainMeasure> measures = chains.measure_chains(4);
  for (std::size_t chain = 0; chain < set_chains; ++chain) {
    // The gradient of a standard normal is minus the position.
    double log_volume = 0;
    for (std::size_t i = 0; i < set_dimension; ++i) {
      const std::vector<double> x = series(chain, i, 5, 9);
      log_volume -= std::log(variance_of(x) + mean_of(x) * mean_of(x)) / 2;
    }
    EXPECT_NEAR(measures[chain].log_volume, log_volume, 1e-8);
    EXPECT_NEAR(measures[chain].log_density, mean_of(series(chain, set_dimension, 5, 9)), 1e-10);
  }

  WindowMixing expected;
  for (std::size_t column = 0; column <= set_dimension; ++column) {
    std::vector<double> means, variances, values, squared_jumps;
    for (std::size_t chain = 0; chain < set_chains; ++chain) {
      for (const std::size_t first : {3, 6}) {
        means.push_back(mean_of(series(chain, column, first, first + 3)));
        variances.push_back(variance_of(series(chain, column, first, first + 3)));
      }
      const std::vector<double> x = series(chain, column, 2, 9);
      for (std::size_t draw = 1; draw < x.size(); ++draw) {
        values.push_back(x[draw]);
        squared_jumps.push_back(std::pow(x[draw] - x[draw - 1], 2));
      }
    }
    expected.disagreement = std::max(expected.disagreement, variance_of(means) / mean_of(variances));
    const double time = 4 * variance_of(values) / mean_of(squared_jumps) - 1;
    if (column < set_dimension) expected.autocorrelation_time = std::max(expected.autocorrelation_time, time);
  }
  const WindowMixing mixing = chains.window.mixing();
  EXPECT_NEAR(mixing.disagreement, expected.disagreement, 1e-9);
  EXPECT_NEAR(mixing.autocorrelation_time, expected.autocorrelation_time, 1e-9);

  const MetricSamples samples = chains.window.samples(std::vector<std::size_t>{3, 66});
  ASSERT_EQ(samples.positions.size(), set_dimension * 7 * 2);
  EXPECT_EQ(samples.positions[set_dimension + 34], series(66, 34, 8, 9)[0]);
  EXPECT_NEAR(samples.gradients[2 * set_dimension], -series(3, 0, 7, 8)[0], 1e-12);
}

// With probes of length h at x, a standard normal has the slope -h x and the second difference -h^2.
TEST_P(ChainSets, ProbeVolumesWithoutGradients) {
  ChainSet& chains = make_chains(1 << 30, false);
  chains.warm_up(4, 1, short_trees);
  const std::vector<double> last = chains.points_of(std::vector<std::size_t>{66});
  double log_volume = 0;
  for (const double x : last) log_volume -= std::log(x * x + 1) / 2;
  EXPECT_NEAR(chains.measure_chains(4).back().log_volume, log_volume, 1e-6);
}

TEST_P(ChainSets, CopyChainsAndGoOnFromASnapshot) {
  ChainSet& chains = make_chains();
  chains.warm_up(3, 1, short_trees);
  const std::vector<std::size_t> from{5, 5}, to{0, 66};
  chains.step_sizes[5] = 0.3;
  chains.copy_chains(from, to);
  EXPECT_EQ(chains.points_of(to), chains.points_of(from));
  EXPECT_NE(chains.points_of(to), chains.points_of(std::vector<std::size_t>{1, 65}));
  EXPECT_EQ(chains.step_sizes[66], 0.3);
  EXPECT_EQ(chains.measure_chains(3)[66].log_volume, chains.measure_chains(3)[5].log_volume);

  chains.sample(2, 1, short_trees);
  chains.take_snapshot();
  chains.sample(2, 1, short_trees);
  const ChainsState saved = chains.download_snapshot();
  const std::vector<double> unbroken = chains.points_of(first_indexes(set_chains));

  ChainSet& resumed = make_chains();
  resumed.restore(saved);
  resumed.sample(2, 1, short_trees);
  EXPECT_EQ(resumed.points_of(first_indexes(set_chains)), unbroken);
  EXPECT_EQ(resumed.window.download().positions, saved.window.positions);
}

TEST_P(ChainSets, KeepEveryDrawWhenTheCardHoldsOnlyTheLatest) {
  const auto draws_with = [&](std::size_t workspace_bytes) {
    ChainSet& chains = make_chains(workspace_bytes);
    for (int launch = 0; launch < 6; ++launch) chains.sample(2, 1, short_trees);
    EXPECT_EQ(chains.kept.on_card().has_value(), gpu_ && workspace_bytes > 1 << 20);
    EXPECT_EQ(chains.kept.on_card(10).has_value(), gpu_ != nullptr);
    chains.kept.keep_last(9);
    return chains.kept.take_history().positions;
  };
  const std::vector<double> roomy = draws_with(1 << 30);
  EXPECT_EQ(roomy.size(), 9 * set_chains * set_dimension);
  EXPECT_EQ(draws_with(500'000), roomy);
}

using RunOnCard = NeedsHostCompiler;

TEST_F(RunOnCard, ComputesOutputsThereAndBringsEachDrawHomeOnce) {
  SampleOptions options{.device = "emulated", .chains = 32, .draws = 150};
  const SampleResult result = run(R"(
      parameters { vector[20] x; real<lower=0> s; } model { x ~ std_normal(); s ~ lognormal(0, 1); }
      generated quantities { real y = s * x[20]; real u = uniform_rng(0, 1); })",
                                  options);
  const std::vector<double> s = draws_of(result, "s"), x = draws_of(result, "x[20]"),
                            y = draws_of(result, "y");
  for (std::size_t row = 0; row < y.size(); ++row) ASSERT_NEAR(y[row], s[row] * x[row], 1e-12);
  expect_moments(result, "u", 0.5, std::sqrt(1.0 / 12));

  // The points, three computed outputs and the sampler's statistics.
  const double kept_bytes = 32.0 * 150 * ((21 + 3) * sizeof(double) + sizeof(DrawStats));
  EXPECT_GE(result.traffic.value().sampling_bytes, kept_bytes);
  EXPECT_LT(result.traffic.value().sampling_bytes, 1.3 * kept_bytes);
  EXPECT_LT(result.traffic.value().allocations, 60);
}

}  // namespace
}  // namespace warpfrog
