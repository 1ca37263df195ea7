#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "tests/backends/devices.hpp"

namespace warpfrog {
namespace {

const std::string source = R"(
#include "kernels/cuda/teams.hpp"
using namespace warpfrog::gpu;

// Twice, so that the second sum may overwrite the first one's scratch too soon.
template <int Threads>
WF_INLINE void sum_twice(Thread thread, double* x) {
  const BlockTeam<Threads> team{thread};
  double& own = x[thread.block() * Threads + team.rank()];
  own = team.sum(own);
  own = team.sum(own);
}

// Each thread takes its neighbour's number, through shared memory.
template <int Threads, bool Synced>
WF_INLINE void rotate(Thread thread, double* x) {
  const BlockTeam<Threads> team{thread};
  double* shared = thread.shared_memory();
  shared[team.rank()] = x[team.rank()];
  if (Synced) team.sync();
  x[team.rank()] = shared[(team.rank() + 1) % Threads];
}

WF_INLINE void vote(Thread thread, double* x) { x[thread.index()] = thread.any_in_warp(thread.index() == 40); }
WF_INLINE void last_writer(Thread thread, double* x) { x[0] = thread.index(); }
WF_INLINE void last_block(Thread thread, double* x) { if (thread.index() == 0) x[0] = thread.block(); }
WF_INLINE void skip_barrier(Thread thread, double*) { if (thread.index() < 32) thread.sync_block(); }

WF_INLINE void split_sum(Thread thread, double* x) {
  const BlockTeam<32> team{thread};
  if (team.rank() % 2) x[0] = team.sum(1.0);
  else x[1] = team.sum(2.0);
}

using Pointer = double*;
WF_KERNEL(warp_sums, 32, Pointer, sum_twice<32>)
WF_KERNEL(block_sums, 128, Pointer, sum_twice<128>)
WF_KERNEL(rotation, 64, Pointer, (rotate<64, true>))
WF_KERNEL(unsynced_warp, 32, Pointer, (rotate<32, false>))
WF_KERNEL(unsynced_block, 64, Pointer, (rotate<64, false>))
WF_KERNEL(votes, 64, Pointer, vote)
WF_KERNEL(thread_race, 32, Pointer, last_writer)
WF_KERNEL(block_race, 32, Pointer, last_block)
WF_KERNEL(skipped_barrier, 64, Pointer, skip_barrier)
WF_KERNEL(divergent_sum, 32, Pointer, split_sum)
)";

constexpr size_t shared_bytes = 64 * sizeof(double);

// Runs a kernel on the numbers 0, 1, ..., one for each thread.
std::vector<double> run(Gpu& device, const char* kernel, const Grid& grid) {
  std::vector<double> numbers(static_cast<size_t>(grid.blocks) * grid.threads);
  std::iota(numbers.begin(), numbers.end(), 0);
  const DeviceArray<double> array(device, numbers);
  device.compile(source)->launch(kernel, grid, array.data());
  return array.to_host();
}

using Threads = OnDevice;
RUN_ON_EACH_DEVICE(Threads);

TEST_P(Threads, EveryMemberOfATeamGetsItsSum) {
  for (const int size : {32, 128}) {
    const auto sums = run(*device_, size == 32 ? "warp_sums" : "block_sums", {3, size, shared_bytes});
    for (int i = 0; i < 3 * size; ++i) {
      const int first = i - i % size;
      ASSERT_EQ(sums[i], size * size * (first + (size - 1) / 2.0)) << "thread " << i;
    }
  }
}

TEST_P(Threads, ABarrierOrdersSharedMemory) {
  const auto rotated = run(*device_, "rotation", {1, 64, device_->card().shared_bytes});
  for (int i = 0; i < 64; ++i) ASSERT_EQ(rotated[i], (i + 1) % 64);
}

TEST_P(Threads, AVoteStaysWithinItsWarp) {
  const auto votes = run(*device_, "votes", {1, 64});
  for (int i = 0; i < 64; ++i) ASSERT_EQ(votes[i], i / 32);
}

TEST_P(Threads, InvalidRequestsAreErrors) {
  EXPECT_THROW(run(*device_, "warp_sums", {1, 64}), std::runtime_error);
  EXPECT_THROW(run(*device_, "rotation", {1, 64, device_->card().shared_bytes + 8}), std::runtime_error);
  EXPECT_THROW(run(*device_, "absent", {1, 32}), std::runtime_error);
  EXPECT_THROW(DeviceArray<double>(*device_, size_t{1} << 45), std::runtime_error);
}

TEST(Nvrtc, CompilesTheTestKernels) {
  SKIP_FOR(why_no_nvrtc(90));
  EXPECT_NE(compile_to_cubin(source, 90).find("block_sums"), std::string::npos);
}

using EmulatedDevice = NeedsHostCompiler;
using EmulatedDeviceDeathTest = NeedsHostCompiler;

bool is_nan(double x) { return std::isnan(x); }

TEST_F(EmulatedDevice, PoisonsFreshMemory) {
  const auto device = open_emulated_device();
  const auto fresh = DeviceArray<double>(*device, 7).to_host();
  EXPECT_EQ(std::count_if(fresh.begin(), fresh.end(), is_nan), 7);
}

TEST_F(EmulatedDevice, AMissingBarrierGivesNaNs) {
  for (const int size : {32, 64}) {
    const char* kernel = size == 32 ? "unsynced_warp" : "unsynced_block";
    const auto rotated = run(*open_emulated_device(), kernel, {1, size, shared_bytes});
    EXPECT_TRUE(std::any_of(rotated.begin(), rotated.end(), is_nan)) << kernel;
  }
}

TEST_F(EmulatedDevice, ARaceMakesTheResultDependOnTheOrder) {
  for (const auto& [kernel, blocks] : {std::pair("thread_race", 1), std::pair("block_race", 7)}) {
    std::set<double> results;
    for (const unsigned seed : {1, 2, 3})
      results.insert(run(*open_emulated_device(seed), kernel, {blocks, 32})[0]);
    EXPECT_GT(results.size(), 1) << kernel;
  }
}

TEST_F(EmulatedDevice, ReportsDivergentBarriersAndRecovers) {
  const auto device = open_emulated_device();
  for (const auto& [kernel, threads] : {std::pair("skipped_barrier", 64), std::pair("divergent_sum", 32)}) {
    try {
      run(*device, kernel, {1, threads});
      ADD_FAILURE() << kernel << " ran";
    } catch (const std::runtime_error& error) {
      EXPECT_TRUE(std::string(error.what()).starts_with("divergent barrier")) << error.what();
    }
  }
  EXPECT_EQ(run(*device, "votes", {1, 64})[63], 1);
}

TEST_F(EmulatedDevice, RefusesACopyPastTheEnd) {
  const auto device = open_emulated_device();
  DeviceArray<double> array(*device, 7);
  EXPECT_THROW(array.upload(std::vector<double>(7), 1), std::runtime_error);
}

TEST_F(EmulatedDeviceDeathTest, StopsAnOverrunAndAReadByTheHost) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto device = open_emulated_device();
  const auto module = device->compile(source);
  const DeviceArray<double> array(*device, 63);
  EXPECT_DEATH(module->launch("votes", {1, 64}, array.data()), "");
  EXPECT_DEATH(static_cast<void>(*static_cast<volatile double*>(array.data())), "");
}

}  // namespace
}  // namespace warpfrog
