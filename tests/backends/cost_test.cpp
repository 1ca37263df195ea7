#include "host/backends/cost.hpp"

#include <gtest/gtest.h>

#include "host/backends/cuda/shared_memory.hpp"
#include "host/backends/samplers.hpp"
#include "host/backends/step_cost.hpp"

namespace warpfrog {
namespace {

// From their data sheets.
const Card h100{"H100", 90, 132, 1.98e9, 64, size_t{78} << 30, size_t{227} << 10, 3.35e12, 50 << 20};
const Card laptop{"RTX 3050", 86, 16, 1.5e9, 2, size_t{3} << 30, size_t{99} << 10, 1.9e11, 2 << 20};
constexpr Cpu desktop{4, 8};

constexpr ModelCost tiny{.work = 60, .serial_work = 20, .dimension = 3, .slots = 8};
constexpr ModelCost tall{.work = 5e6, .serial_work = 100, .dimension = 50, .slots = 120};
constexpr ModelCost recurrence{.work = 2e4, .serial_work = 2e4, .dimension = 4, .slots = 4000};
constexpr ModelCost wide{.work = 1e6, .serial_work = 100, .dimension = 10000, .slots = 3e4};

TEST(Cost, ASmallRunIsNotWorthLoadingTheDriver) {
  EXPECT_LT(cpu_seconds(tiny, desktop, 32, {}), gpu_start_seconds);
  EXPECT_LT(cpu_seconds(tall, desktop, 32, {0, 0}), gpu_start_seconds);
}

TEST(Cost, ManyRowsGoToBlocksOnTheGpu) {
  const GpuPlan plan = plan_for(tall, h100, {});
  EXPECT_GT(plan.team_size, 32);
  EXPECT_GE(plan.chains, 64);
  EXPECT_LT(gpu_start_seconds + plan.seconds, cpu_seconds(tall, desktop, 32, {}));
}

TEST(Cost, ManyChainsOfASmallModelGetAThreadEach) {
  EXPECT_EQ(plan_for(tiny, h100, {}, 50000).team_size, 1);
  EXPECT_EQ(plan_for(recurrence, h100, {}, 50000).team_size, 1);
}

TEST(Cost, AFewChainsOfARecurrenceAreFasterOnTheCpu) {
  EXPECT_GT(plan_for(recurrence, h100, {}).seconds, cpu_seconds(recurrence, desktop, 32, {}));
}

TEST(Cost, SlowDoublePrecisionGivesFewerChainsAndShorterLaunches) {
  EXPECT_LT(plan_for(tall, laptop, {}).chains, plan_for(tall, h100, {}).chains);
  EXPECT_LT(plan_for(tall, laptop, {}, 64).steps_per_launch, plan_for(tall, h100, {}, 64).steps_per_launch);
}

TEST(Cost, ALongRunGetsMoreChainsAsFarAsMemoryAllows) {
  const RunLength long_run{.shared_draws = 1e7};
  EXPECT_GT(plan_for(tiny, h100, long_run).chains, plan_for(tiny, h100, {}).chains);
  Card small = h100;
  small.free_bytes = laptop.free_bytes;
  EXPECT_LT(plan_for(wide, small, long_run).chains, plan_for(wide, h100, long_run).chains);
}

TEST(Cost, OnlyLargeDenseProductsAreBatched) {
  const auto is_batched = [](double rows, int columns, std::optional<int> team_size = {}) {
    const ModelCost model{.work = rows * (2 * columns + 60),
                          .serial_work = 10.0 * columns,
                          .dimension = columns,
                          .slots = 2 * rows,
                          .dense = {1, rows * columns, rows}};
    return plan_for(model, h100, {}, {}, team_size, std::nullopt).is_batched;
  };
  EXPECT_TRUE(is_batched(1e5, 100));
  EXPECT_FALSE(is_batched(200, 40));
  EXPECT_FALSE(is_batched(1e5, 100, 1));
  EXPECT_FALSE(plan_for(tall, h100, {}, {}, {}, true).is_batched);
}

TEST(Cost, AStepTakesAtLeastAsLongAsItsBytes) {
  // The slots of these chains are far beyond L2, and there is almost no arithmetic.
  const ModelCost model{.work = 100, .serial_work = 10, .dimension = 5, .slots = 1e6};
  const GpuPlan plan = plan_for(model, h100, {}, 4096);
  EXPECT_GT(step_seconds(model, h100, plan),
            4096 * model.slots * sizeof(double) / h100.memory_bytes_per_second);
  Card slow = h100;
  slow.memory_bytes_per_second /= 10;
  EXPECT_GT(step_seconds(model, slow, plan), 5 * step_seconds(model, h100, plan));
}

TEST(Cost, ChainsWithManyParametersGetATeamThatKeepsTheirVectorsInSharedMemory) {
  const ModelCost model{.work = 1000, .serial_work = 20, .dimension = 200, .slots = 400};
  const GpuPlan plan = plan_for(model, h100, {}, 65536);
  EXPECT_GT(plan.team_size, 1);
  EXPECT_GE(SharedMemory({240, 400, sampler_vectors, 200}, plan.team_size, plan.shared_bytes).vectors, 8);
  EXPECT_EQ(sampler_vectors, nuts_sampler().vectors(10));
}

TEST(Cost, SingleProductsPayWhereDoublesAreSlow) {
  ModelCost model{
      .work = 1e4 * 1030, .serial_work = 5000, .dimension = 500, .slots = 1000, .dense = {1, 5e6, 1e4}};
  const double in_double = plan_for(model, laptop, {}, 256, 128, true).seconds;
  model.single_work = 2 * model.dense.entries;
  EXPECT_LT(plan_for(model, laptop, {}, 256, 128, true).seconds, in_double / 5);
}

TEST(Cost, WarmUpReachesTheHostOnlyFromSeveralCards) {
  EXPECT_LT(host_seconds(wide, 4096, {}), relay_seconds(wide, 4096, {}) / 2);
}

TEST(SharedMemory, TakesTheModelIfItFitsAndThenAsManyVectorsAsFit) {
  const ChainFootprint chain{.state_bytes = 200, .model_slots = 1000, .vectors = 41, .dimension = 100};
  const size_t fixed = SharedMemory(chain, 32, 0).bytes;
  const auto within = [&](size_t more) {
    const SharedMemory shared(chain, 32, fixed + more);
    EXPECT_LE(shared.bytes, fixed + more);
    return std::pair(shared.holds_model, shared.vectors);
  };
  EXPECT_EQ(within(799), std::pair(false, 0));
  EXPECT_EQ(within(7999), std::pair(false, 9));
  EXPECT_EQ(within(8000), std::pair(true, 0));
  EXPECT_EQ(within(8000 + 13 * 800), std::pair(true, 13));
  EXPECT_EQ(within(1 << 20), std::pair(true, 41));
}

TEST(Cost, EveryPlanCanBeLaunched) {
  for (const Card& card : {h100, laptop}) {
    for (const ModelCost& model : {ModelCost{}, tiny, tall, recurrence, wide}) {
      for (const int team_size : team_sizes) {
        for (const int chains : {1, 65, 1000000}) {
          const GpuPlan plan = plan_for(model, card, {}, chains, team_size);
          EXPECT_EQ(plan.chains, chains);
          EXPECT_EQ(plan.team_size, team_size);
          EXPECT_GE(plan.steps_per_launch, 1);
          EXPECT_GE(plan.resident_blocks, 1);
          EXPECT_LE(plan.resident_blocks * plan.shared_bytes, card.shared_bytes);
        }
      }
    }
  }
}

}  // namespace
}  // namespace warpfrog
