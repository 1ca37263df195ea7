// Several devices and ranks, as far as they can be tested without a launcher.
#include <algorithm>
#include <cstring>
#include <deque>

#include "host/backends/many_cards.hpp"
#include "host/backends/ranks/communicator.hpp"
#include "host/backends/ranks/resources.hpp"
#include "host/backends/recipe.hpp"
#include "host/backends/shards/thread_pool.hpp"
#include "kernels/random/philox.hpp"
#include "models/stan/model.hpp"
#include "tests/backends/chain_run.hpp"
#include "tests/backends/devices.hpp"

namespace warpfrog {
namespace {

std::vector<std::size_t> counts(const Split& split, std::size_t chains) {
  std::vector<std::size_t> result;
  for (const Share share : split.shares(chains)) result.push_back(share.count);
  return result;
}

TEST(Split, FollowsSpeedsInWholeGranules) {
  using Counts = std::vector<std::size_t>;
  EXPECT_EQ(counts({{1, 1, 1}, 1}, 7), (Counts{3, 2, 2}));
  EXPECT_EQ(counts({{3, 1}, 8}, 61), (Counts{48, 13}));
  EXPECT_EQ(counts({{1, 1, 1}, 32}, 5), (Counts{5, 0, 0}));
}

constexpr int dimension = 3;

BackendRecipe cpu_recipe(const SamplerKind& sampler) {
  const Model model(Program::from_text("parameters { vector[3] x; } model { x ~ std_normal(); }"), {}, 1);
  return {.kernel = emit_log_density(model.trace_log_density(), Sharing::solo, sampler.uses_gradient),
          .sampler = sampler,
          .device = {DeviceKind::cpu},
          .hardware = describe_hardware(nullptr)};
}

std::vector<double> normal_draws(std::size_t count, u32 seed) {
  RandomStream random(seed, 0, 0);
  std::vector<double> draws(count);
  for (double& x : draws) x = random.normal();
  return draws;
}

using Shards = NeedsHostCompiler;

// The shares are 6, 11 and 4 chains, so they cut through groups of partners and through SIMD vectors.
TEST_F(Shards, GiveTheResultsOfOneBackEnd) {
  constexpr int chains = 21;
  for (const SamplerKind& sampler : {nuts_sampler(), find_sampler("slice")}) {
    SCOPED_TRACE(sampler.type);
    const Message recipe = cpu_recipe(sampler).packed();
    const auto open = [&](std::size_t) { return make_backend(BackendRecipe::unpack(recipe), nullptr); };
    const auto alone = open(0);
    const auto sharded = make_sharded_backend(make_thread_pool(3, open), {{3, 6, 2}, 1}, dimension, chains);
    const std::vector<double> partners = normal_draws(chains * dimension, 1);
    ChainRun expected(dimension, chains, 5, 0.4, 6);
    expected.starts = normal_draws(chains * dimension, 2);
    expected.settings.partners = {partners.data(), 7};
    // The second launch finds its metric on the shards, and the third must not.
    for (const double scale : {1.0, 1.0, 2.0}) {
      expected.metric[expected.settings.metric.stride()] = scale;
      ChainRun run = expected;
      std::ranges::fill(run.positions, 0);
      expected.advance(*alone);
      run.advance(*sharded);
      EXPECT_EQ(run.positions, expected.positions);
      EXPECT_EQ(run.stats.back().log_density, expected.stats.back().log_density);
      EXPECT_EQ(run.totals.back().gradients, expected.totals.back().gradients);
    }
    const Densities densities = sharded->evaluate(partners.data(), chains);
    EXPECT_EQ(densities.log_densities, alone->evaluate(partners.data(), chains).log_densities);
    EXPECT_EQ(densities.gradients, alone->evaluate(partners.data(), chains).gradients);
  }
}

TEST_F(Shards, RefuseHardwareThatRoundsDifferently) {
  BackendRecipe recipe = cpu_recipe(nuts_sampler());
  recipe.hardware = "a CPU with 16 SIMD lanes";
  EXPECT_THROW(make_backend(recipe, nullptr), std::runtime_error);
}

TEST(DeviceChoice, NamesEachGpuOnce) {
  EXPECT_EQ(DeviceChoice::parse("cuda:2,0").gpus, (std::vector{2, 0}));
  EXPECT_EQ(DeviceChoice::parse("cuda:0, 1").gpus, (std::vector{0, 1}));
  for (const char* text : {"cuda:", "cuda:0,", "cuda:0,0", "cuda:-1", "cuda:a", "cuda:99999999999", "cpu:0"})
    EXPECT_THROW(DeviceChoice::parse(text), UserError) << text;
}

GpuRun run_on_h100(ModelCost model, RunLength length, std::optional<int> chains) {
  const Card card{"H100", 90, 132, 1.98e9, 64, std::size_t{80} << 30, std::size_t{227} << 10, 3e12};
  return {model, card, length, plan_for(model, card, length, chains)};
}

TEST(ManyCards, PayOnlyWhenOneIsFull) {
  const ModelCost large{.work = 1e7, .serial_work = 100, .dimension = 50, .slots = 200};
  EXPECT_EQ(run_on_h100(large, {}, 16384).cards_that_pay(8), 8);
  EXPECT_EQ(run_on_h100(large, {}, 16).cards_that_pay(8), 1);
  EXPECT_EQ(run_on_h100({.work = 100, .serial_work = 10, .dimension = 5}, {}, 4096).cards_that_pay(8), 1);

  const GpuRun long_run = run_on_h100(large, {300, 2e6}, {});
  EXPECT_NE(long_run.advice(64, true).find("--chains"), std::string::npos);
  EXPECT_EQ(long_run.advice(1, true), "");
}

TEST(RankResources, DivideEachMachine) {
  const Cores all = {0, 1, 2, 3, 4};
  const std::vector<RankResources> resources = divide_resources(
      {{"a", "", all}, {"b", "0", {0, 1}}, {"a", "", all}, {"b", "1", {2}}, {"c", "", {0}}, {"c", "", {0}}});
  const auto each = [&](auto member) {
    std::vector<int> values;
    for (const RankResources& allotment : resources) values.push_back(allotment.*member);
    return values;
  };
  EXPECT_EQ(each(&RankResources::threads), (std::vector{3, 2, 2, 1, 1, 1}));
  EXPECT_EQ(each(&RankResources::machine_cores), (std::vector{5, 3, 5, 3, 1, 1}));
  EXPECT_EQ(each(&RankResources::is_first_on_machine), (std::vector{1, 1, 0, 0, 1, 0}));
  EXPECT_EQ(each(&RankResources::gpu_turn), (std::vector{0, 0, 1, 0, 0, 1}));
  EXPECT_EQ(each(&RankResources::gpu_takers), (std::vector{2, 1, 2, 1, 2, 2}));
}

// A rank that writes to itself, and always sends before it receives.
std::deque<std::string> in_transit;
constexpr MpiApi loopback{.send =
                              [](int, int, const void* bytes, int count, bool) {
                                const auto* first = static_cast<const char*>(bytes);
                                in_transit.emplace_back(first, first + count);
                                return MpiRequest{};
                              },
                          .receive =
                              [](int, int, void* bytes, int count) {
                                std::memcpy(bytes, in_transit.front().data(), count);
                                in_transit.pop_front();
                                return MpiRequest{};
                              },
                          .is_done = [](MpiRequest*) { return true; }};

TEST(Communicator, CutsALongPacketIntoPieces) {
  const Message body = to_bytes(normal_draws(10, 1));
  Communicator communicator(loopback, 25);
  communicator.send(Packet::of(0, Tag::work, body));
  EXPECT_EQ(in_transit.size(), 1 + 4);
  communicator.expect(0);
  ASSERT_TRUE(communicator.wait());
  const Packet packet = communicator.collect().at(0);
  EXPECT_EQ(packet.tag, Tag::work);
  EXPECT_EQ(*packet.body, body);
}

}  // namespace
}  // namespace warpfrog
