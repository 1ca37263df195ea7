// Chains whose constants differ, on one compiled kernel.
#include <cmath>
#include <numbers>

#include "host/backends/cuda/source.hpp"
#include "host/backends/forced_regime.hpp"
#include "host/backends/kernel_check.hpp"
#include "host/backends/recipe.hpp"
#include "host/backends/shards/thread_pool.hpp"
#include "host/inference/chains/integers.hpp"
#include "host/inference/chains/setup.hpp"
#include "host/inference/starts/starts.hpp"
#include "models/codegen/sweep.hpp"
#include "models/graph/evaluate.hpp"
#include "models/stan/observed/attribution.hpp"
#include "models/stan/observed/tempered.hpp"
#include "tests/inference/run.hpp"

namespace warpfrog {
namespace {

using stan::Powers;
using Numbers = std::vector<double>;

// x is just wide enough for a batched product. Its columns are orthogonal, each with a sum of squares of 18.
// There are 4 counts, which add up to 9.
const Model& regression() {
  static const Model model(Program::from_text(R"(
    transformed data {
      matrix[36, 33] x;
      for (n in 1:36) for (k in 1:33) x[n, k] = cos(pi() * (n - 0.5) * k / 36);
      vector[36] y = x * rep_vector(2, 33);
      array[4] int counts = {2, 0, 4, 3};
    }
    parameters { vector[33] b; real<lower=0> rate; }
    model { b ~ std_normal(); y ~ normal(x * b, sqrt(18)); rate ~ gamma(3, 2); counts ~ poisson(rate); })"),
                           {}, 1);
  return model;
}
constexpr std::size_t log_rate = 33;

double exact_log_density(const double* point, const Powers& powers) {
  const double u = point[log_rate], half_log_tau = std::log(2 * std::numbers::pi) / 2;
  double prior = std::log(4) + 2 * u - 2 * std::exp(u) - 33 * half_log_tau;
  double likelihood = 9 * u - 4 * std::exp(u) - std::log(2 * 24 * 6) - 36 * (half_log_tau + std::log(18) / 2);
  for (std::size_t k = 0; k < log_rate; ++k) {
    prior -= point[k] * point[k] / 2;
    likelihood -= (point[k] - 2) * (point[k] - 2) / 2;
  }
  return powers.jacobian * u + powers.prior * prior + powers.likelihood * likelihood;
}

// Neighbouring chains differ, and neither a SIMD vector nor a warp holds a whole number of rounds.
constexpr std::array all_powers = {Powers{}, Powers{.likelihood = 0}, Powers{.likelihood = 0.25},
                                   Powers{.jacobian = 0}, Powers{.prior = 3}};

Numbers constants_of(std::span<const Powers> powers, std::size_t chains) {
  Numbers rows;
  for (std::size_t chain = 0; chain < chains; ++chain)
    std::ranges::copy(powers[chain % powers.size()].constants(), std::back_inserter(rows));
  return rows;
}

IntegerPlan tempered_plan(const Model& model) {
  return plan_integers(stan::tempered_density(model), integer_supports(model), Powers::count);
}

class Constants : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { SKIP_FOR(why_no_host_compiler()); }

  static std::unique_ptr<Backend> open(const IntegerPlan& plan, const SamplerKind& sampler, int chains) {
    const std::string& regime = GetParam();
    if (regime == "shards") {
      const Message recipe = BackendRecipe{.kernel = emit_log_density(plan, Sharing::solo),
                                           .sampler = sampler,
                                           .device = {DeviceKind::cpu},
                                           .hardware = describe_hardware(nullptr)}
                                 .packed();
      const auto shard = [&](std::size_t) { return make_backend(BackendRecipe::unpack(recipe), nullptr); };
      return make_sharded_backend(make_thread_pool(3, shard), {{3, 6, 2}, 1}, plan.log_density.inputs(),
                                  chains);
    }
    if (regime == "batched") {
      EXPECT_GT(emit_log_density(plan, Sharing::batched).phases(), 1);
    }
    const RegimeScope scope({regime == "thread" ? 1 : 32, regime == "batched"});
    const bool is_emulated = regime == "thread" || regime == "warp" || regime == "batched";
    return choose_backend(plan, sampler, is_emulated ? "emulated" : "cpu", chains).backend;
  }

  // The chains start at the origin.
  ChainSet& make_chains(const IntegerPlan& plan, std::size_t count, Numbers constants) {
    const bool has_walkers = GetParam() == "walkers";
    backend_ = open(plan, has_walkers ? find_sampler("slice") : nuts_sampler(), static_cast<int>(count));
    const ChainShape shape{.chains = count,
                           .superchains = count,
                           .integer_count = static_cast<std::size_t>(plan.count),
                           .walkers = has_walkers ? count : 0,
                           .uses_gradient = !has_walkers,
                           .constant_count = static_cast<std::size_t>(plan.constants)};
    ChainSet& chains = chain_set_.emplace(*backend_, shape, 1, Metric::identity(plan.continuous()));
    chains.place_superchains(Numbers(chains.width()));
    chains.constants = std::move(constants);
    chains.step_sizes.assign(count, 0.3);
    return chains;
  }

  const History& draw() {
    chain_set_->warm_up(1, 30, {.max_depth = 4});
    chain_set_->sample(600, 1, {.max_depth = 4});
    return chain_set_->kept.history();
  }

  std::unique_ptr<Backend> backend_;
  std::optional<ChainSet> chain_set_;
};

const auto name_of_regime = [](const auto& test) { return test.param; };
INSTANTIATE_TEST_SUITE_P(, Constants,
                         testing::Values("cpu", "thread", "warp", "batched", "shards", "walkers"),
                         name_of_regime);

TEST_P(Constants, GiveEachChainItsOwnDensity) {
  constexpr std::size_t count = 34;
  const IntegerPlan plan = tempered_plan(regression());
  ChainSet& chains = make_chains(plan, count, constants_of(all_powers, count));
  EXPECT_TRUE(compare_density({plan.log_density, {}, plan.constants, chains.uses_gradient}, *backend_));
  const std::vector<std::size_t> all = first_indexes(count);
  find_starts(chains, regression(), {});
  const Numbers points = chains.points_of(all);
  chains.constants.assign(chains.constants.size(), 7);
  chains.place(all, points);
  chains.copy_chains(std::array<std::size_t, 1>{0}, std::array<std::size_t, 1>{1});

  std::array powers = all_powers;
  for (const std::size_t draw : {0, 1}) {
    chains.sample(1, 1, {.max_depth = 2});
    chains.end_launch();
    const History& history = chains.kept.history();
    const Densities densities = chains.evaluate(history.position(draw, 0), all);
    for (const std::size_t chain : all) {
      const double exact = exact_log_density(history.position(draw, chain), powers[chain % powers.size()]);
      EXPECT_NEAR(history.log_density(draw, chain), exact, 1e-9) << "chain " << chain << ", draw " << draw;
      EXPECT_NEAR(densities.log_densities[chain], exact, 1e-9) << "chain " << chain << ", draw " << draw;
    }
    std::ranges::reverse(powers);
    chains.constants = constants_of(powers, count);
  }
}

class ProbedConstants : public Constants {};
INSTANTIATE_TEST_SUITE_P(, ProbedConstants, testing::Values("walkers"), name_of_regime);

TEST_P(ProbedConstants, ShapeEachChainsVolume) {
  constexpr std::size_t count = 20;
  const std::array powers = {Powers{}, Powers{100, 100, 100}};
  ChainSet& chains = make_chains(tempered_plan(regression()), count, constants_of({powers.data(), 1}, count));
  find_starts(chains, regression(), {});
  chains.warm_up(8, 1, {.max_depth = 2});
  const std::vector<ChainMeasure> before = chains.measure_chains(8);
  chains.constants = constants_of(powers, count);
  const std::vector<ChainMeasure> after = chains.measure_chains(8);
  for (std::size_t chain = 0; chain < count; chain += 2) {
    EXPECT_EQ(after[chain].log_volume, before[chain].log_volume);
    EXPECT_LT(after[chain + 1].log_volume, before[chain + 1].log_volume - 33);
  }
}

class ExactPosteriors : public Constants {
 protected:
  static constexpr std::size_t chains_each = 24;

  // Chains `kind`, `kind + kinds` and so on are independent, so the spread of their means gives the error.
  static void expect_mean(const History& history, std::size_t kind, double exact,
                          const std::function<double(std::size_t row)>& value) {
    const std::size_t kinds = history.chains / chains_each;
    double sum = 0, squares = 0;
    for (std::size_t chain = kind; chain < history.chains; chain += kinds) {
      double error = -exact;
      for (std::size_t draw = 0; draw < history.draws(); ++draw)
        error += value(history.row(draw, chain)) / static_cast<double>(history.draws());
      sum += error;
      squares += error * error;
    }
    const double mcse = std::sqrt((squares - sum * sum / chains_each) / (chains_each - 1) / chains_each);
    EXPECT_LT(std::abs(sum / chains_each), 4 * mcse) << "kind " << kind << " should have " << exact;
    EXPECT_LT(mcse, 0.06 * std::max(std::abs(exact), 1.0));
  }

  static void expect_normal(const History& history, std::size_t kind, double mean, double precision) {
    const auto z = [&](std::size_t row) {
      return (history.positions[row * history.dimension] - mean) * std::sqrt(precision);
    };
    expect_mean(history, kind, 0, z);
    expect_mean(history, kind, 1, [&](std::size_t row) { return z(row) * z(row); });
  }
};
INSTANTIATE_TEST_SUITE_P(, ExactPosteriors, testing::Values("cpu", "thread"), name_of_regime);

TEST_P(ExactPosteriors, AtEveryTemperature) {
  const std::size_t count = chains_each * all_powers.size();
  make_chains(tempered_plan(regression()), count, constants_of(all_powers, count));
  const History& history = draw();
  for (std::size_t kind = 0; kind < all_powers.size(); ++kind) {
    const auto [jacobian, prior, likelihood, unknown] = all_powers[kind];
    expect_normal(history, kind, 2 * likelihood / (prior + likelihood), prior + likelihood);
    expect_mean(
        history, kind, (jacobian + 2 * prior + 9 * likelihood) / (2 * prior + 4 * likelihood),
        [&](std::size_t row) { return std::exp(history.positions[row * history.dimension + log_rate]); });
  }
}

TEST_P(ExactPosteriors, OfTemperedIntegers) {
  const Model model(Program::from_text(R"(
    transformed data { vector[3] y = [2, 0, 1]'; }
    parameters { array[3] int<lower=0, upper=1> z; real mu; }
    model { mu ~ std_normal(); z ~ bernoulli(0.25); y ~ normal(2 * to_vector(z), 1); })"),
                    {}, 1);
  const IntegerPlan plan = tempered_plan(model);
  EXPECT_EQ(plan.groups[0].colours.size(), 1);
  const std::size_t count = chains_each * all_powers.size();
  make_chains(plan, count, constants_of(all_powers, count));
  const History& history = draw();
  for (std::size_t kind = 0; kind < all_powers.size(); ++kind) {
    const Powers& powers = all_powers[kind];
    expect_normal(history, kind, 0, powers.prior);
    const double odds = std::exp(2 * powers.likelihood - powers.prior * std::log(3));
    expect_mean(history, kind, odds / (1 + odds), [&](std::size_t row) { return history.integers[3 * row]; });
  }
}

TEST_P(ExactPosteriors, OfFolds) {
  constexpr int observations = 12;
  DataVariable y{{observations}};
  std::vector<int> keys;
  for (int i = 0; i < observations; ++i) {
    keys.push_back(i % 3);
    y.values.push_back(4 * keys[i] + std::sin(i));
  }
  const stan::TaggedModel tagged(Program::from_text(R"(
    data { vector[12] y; } parameters { real mu; } model { mu ~ std_normal(); y ~ normal(mu, 2); })"),
                                 {{"y", y}}, 1);
  const IntegerPlan plan{.log_density = stan::Attribution(tagged, {}).fold_density(keys),
                         .constants = stan::Attribution::fold_constants};
  constexpr std::array<std::array<double, 2>, 5> folds = {{{0, 0}, {0, 1}, {2, 3}, {1, 3}, {0, 3}}};
  const std::size_t count = chains_each * folds.size();
  Numbers constants;
  for (std::size_t chain = 0; chain < count; ++chain)
    std::ranges::copy(folds[chain % folds.size()], std::back_inserter(constants));
  make_chains(plan, count, constants);
  const History& history = draw();
  for (std::size_t kind = 0; kind < folds.size(); ++kind) {
    double precision = 1, sum = 0;
    for (int i = 0; i < observations; ++i) {
      if (keys[i] >= folds[kind][0] && keys[i] < folds[kind][1]) continue;
      precision += 0.25;
      sum += 0.25 * y.values[i];
    }
    expect_normal(history, kind, sum / precision, precision);
  }
}

TEST(TemperedDensity, KeepsArrayNodesAndMergesRows) {
  const Model model(Program::from_text(R"(
    transformed data { vector[1000] y = linspaced_vector(1000, 0, 1); }
    parameters { real mu; real<lower=0> sigma; }
    model { y ~ normal(mu, sigma); target += 2 * normal_lpdf(y | mu, 3) + 1; target += -sum(square(y - mu)); })"),
                    {}, 1);
  for (const int min_array_rows : {100, Graph::no_arrays}) {
    const Graph graph = stan::tempered_density(model, min_array_rows),
                plain = model.trace_log_density(min_array_rows);
    EXPECT_NEAR(evaluate(graph, Numbers{0.2, 0.1, 3, 3, 3, 3}).total,
                3 * evaluate(plain, Numbers{0.2, 0.1}).total, 1e-7);
    EXPECT_LT(graph.size(), 2 * plain.size() + 20);
    EXPECT_LT(emit_log_density(graph, Sharing::solo, true, Precision::full, Powers::count).work,
              3 * emit_log_density(plain, Sharing::solo).work);
  }
}

TEST(TemperedDensity, DropsARoleThatIsNotFiniteAtThePowerZero) {
  const Model model(
      Program::from_text("parameters { real x; } model { x ~ std_normal(); target += sqrt(x); }"), {}, 1);
  const Evaluation at = evaluate(stan::tempered_density(model), Numbers{-2, 1, 1, 1, 0});
  EXPECT_NEAR(at.total, -2 - std::log(2 * std::numbers::pi) / 2, 1e-12);
  EXPECT_EQ(at.gradient[0], 2);
}

TEST(Nvrtc, CompilesAJointKernelWithConstants) {
  SKIP_FOR(why_no_nvrtc(90));
  const Kernel kernel = emit_log_density(tempered_plan(regression()), Sharing::team, false);
  const std::string source = joint_source(chains_source(kernel, find_sampler("metropolis"), 32, true));
  EXPECT_TRUE(mentions(compile_to_cubin(source, 90), kernel_name));
}

}  // namespace
}  // namespace warpfrog
