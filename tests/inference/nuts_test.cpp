// NUTS on the CPU back end, with fixed tuning and no warm-up in the way.
#include <gtest/gtest.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "host/backends/cpu/cpu_backend.hpp"
#include "host/inference/chains/chain_set.hpp"
#include "tests/toolchain/skip.hpp"

namespace warpfrog {
namespace {

// Eleven dimensions fill one SIMD pack and part of the next. Each x[i] / (i + 1) is the log of an exponential
// variable, which is skewed and whose curvature varies, so leapfrog errors are large and uneven.
constexpr int dimension = 11;

std::unique_ptr<Backend> log_exponentials() {
  Graph graph(dimension);
  const Graph::Scope scope(graph);
  for (int i = 0; i < dimension; ++i) {
    const Real u = Graph::input(i) * Real::data(1.0 / (i + 1));
    graph.add_term(u - exp(u));
  }
  return make_cpu_backend(emit_log_density(graph, Sharing::solo), nuts_sampler());
}

Metric diagonal_metric() {
  Metric metric = Metric::identity(dimension);
  for (int i = 0; i < dimension; ++i) {
    metric.centre[i] = -1;
    metric.scale[i] = i + 1;
  }
  return metric;
}

// The rows of a reflection, with stretches that suit nothing.
Metric dense_metric() {
  Metric metric = diagonal_metric();
  for (int k = 0; k < dimension; ++k) {
    metric.stretches.push_back(0.6 + 0.08 * k);
    for (int i = 0; i < dimension; ++i) metric.directions.push_back((i == k) - 2.0 / dimension);
  }
  return metric;
}

struct AtZero : ChainSet {
  AtZero(Backend& backend, std::size_t chains, Metric metric, double step)
      : ChainSet(backend, {chains, chains}, 7, std::move(metric)) {
    place_superchains(std::vector<double>(dimension()));
    step_sizes.assign(chains, step);
  }
};

// In standard errors, which come from the spread of the independent chains' means.
double error_of(const History& history, const std::function<double(double)>& statistic, double exact) {
  double sum = 0, squares = 0;
  for (std::size_t chain = 0; chain < history.chains; ++chain) {
    double mean = 0;
    for (std::size_t draw = 0; draw < history.draws(); ++draw) {
      const double* x = history.position(draw, chain);
      for (int i = 0; i < dimension; ++i) mean += statistic(x[i] / (i + 1));
    }
    const double error = mean / static_cast<double>(history.draws() * dimension) - exact;
    sum += error;
    squares += error * error;
  }
  const auto chains = static_cast<double>(history.chains);
  return std::abs(sum) / std::sqrt(squares - sum * sum / chains);
}

double worst_moment_error(Metric metric, double step, const Tuning& tuning) {
  const auto backend = log_exponentials();
  AtZero chain_set(*backend, 200, std::move(metric), step);
  chain_set.warm_up(1, 400, tuning);
  chain_set.sample(1000, 1, tuning);
  const History& history = chain_set.kept.history();
  using std::numbers::egamma, std::numbers::pi;
  return std::max({error_of(
                       history, [](double u) { return u; }, -egamma),
                   error_of(
                       history, [](double u) { return u * u; }, egamma * egamma + pi * pi / 6),
                   error_of(
                       history, [](double u) { return std::exp(u); }, 1)});
}

using NutsTest = NeedsHostCompiler;

TEST_F(NutsTest, MomentsAreExactWithALargeStep) {
  EXPECT_LT(worst_moment_error(diagonal_metric(), 0.6, {10, 0.8, 0}), 4);
}

TEST_F(NutsTest, MomentsAreExactWithDeepTreesAndADenseMetric) {
  EXPECT_LT(worst_moment_error(dense_metric(), 0.15, {10, 0.8, 0}), 4);
}

TEST_F(NutsTest, MomentsAreExactWhereTheDepthIsCapped) {
  EXPECT_LT(worst_moment_error(diagonal_metric(), 0.4, {2, 0.8, 0}), 4);
}

// A step that never stops adapting breaks detailed balance, and the same measure must see that.
TEST_F(NutsTest, APlantedBiasIsSeen) {
  EXPECT_GT(worst_moment_error(diagonal_metric(), 0.6, {10, 0.5, 3}), 4);
}

TEST_F(NutsTest, RecordsTheDensityAndGradientOfEachDraw) {
  const auto backend = log_exponentials();
  AtZero chain_set(*backend, 7, dense_metric(), 0.3);
  const Progression run = chain_set.warm_up(20, 1, {4, 0.8, 0});
  const HostDraws history = chain_set.window.download();
  const Densities exact = backend->evaluate(history.positions.data(), history.stats.size());
  double steps = 0;
  for (std::size_t row = 0; row < history.stats.size(); ++row) {
    const DrawStats& stats = history.stats[row];
    EXPECT_NEAR(stats.log_density, exact.log_densities[row], 1e-10);
    EXPECT_GT(stats.energy, -stats.log_density);
    EXPECT_GE(stats.steps, (1 << stats.depth) - 1);
    EXPECT_LE(stats.steps, 15);
    steps += stats.steps;
  }
  for (std::size_t i = 0; i < exact.gradients.size(); ++i)
    EXPECT_NEAR(history.gradients[i], exact.gradients[i], 1e-10);
  EXPECT_EQ(run.gradients, steps + 7);
}

TEST_F(NutsTest, AChainDependsOnNeitherTheThreadsNorTheOtherChains) {
  const auto backend = log_exponentials();
  const tbb::global_control allowance(tbb::global_control::max_allowed_parallelism, 5);
  const auto run = [&](std::size_t chains, int threads) {
    AtZero chain_set(*backend, chains, dense_metric(), 0.3);
    tbb::task_arena(threads).execute([&] { chain_set.sample(50, 1, {10, 0.8, 0}); });
    return chain_set.points_of(first_indexes(chains));
  };
  const std::vector<double> many = run(65, 1);
  EXPECT_EQ(run(65, 5), many);
  EXPECT_EQ(run(7, 2), std::vector(many.begin(), many.begin() + 7L * dimension));
  EXPECT_EQ(run(1, 2), std::vector(many.begin(), many.begin() + dimension));
  EXPECT_NE(many[0], many[dimension]);
}

TEST_F(NutsTest, ThinningKeepsTheLastOfEachGroup) {
  const auto backend = log_exponentials();
  const auto run = [&](int draws, int thin) {
    AtZero chain_set(*backend, 3, diagonal_metric(), 0.3);
    chain_set.sample(draws, thin, {10, 0.8, 0});
    return chain_set.kept.take_history();
  };
  const History all = run(12, 1), thinned = run(4, 3);
  for (std::size_t draw = 0; draw < 4; ++draw)
    EXPECT_EQ(*thinned.position(draw, 2), *all.position(3 * draw + 2, 2));
}

}  // namespace
}  // namespace warpfrog
