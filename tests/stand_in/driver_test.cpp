#include "host/backends/cuda/driver.hpp"

#include <numeric>
#include <thread>

#include "tests/stand_in/stand_in.hpp"

namespace warpfrog {
namespace {

using Driver = StandIn;

constexpr const char* counting_kernel = R"(
    #include "kernels/cuda/thread.hpp"
    using Counter = int*;
    WF_KERNEL(count_threads, 64, Counter, [](warpfrog::gpu::Thread, int* count) { ++*count; }))";

NoGpu failure_to_open() {
  try {
    open_cuda_device();
  } catch (const NoGpu& error) {
    return error;
  }
  return NoGpu("a device opened");
}

TEST_F(Driver, TellsAnAbsentCardFromOneThatFails) {
  set("STAND_IN_CARDS", "0");
  EXPECT_TRUE(says(failure_to_open().what(), "no CUDA-capable device"));
  EXPECT_TRUE(failure_to_open().is_absent);
  set("STAND_IN_FAULT", "start");
  EXPECT_TRUE(says(failure_to_open().what(), "CUDA error 803"));
  EXPECT_FALSE(failure_to_open().is_absent);
}

TEST_F(Driver, SaysWhenItIsTooOld) {
  set("STAND_IN_DRIVER", "11080");
  EXPECT_TRUE(says(failure_to_open().what(), "runs CUDA 11 at most"));
}

TEST_F(Driver, DescribesTheCardAndLaunchesFromAnyThread) {
  const auto device = open_cuda_device();
  EXPECT_EQ(device->card().architecture, 90);
  EXPECT_EQ(device->card().double_lanes, 64);
  EXPECT_EQ(device->card().cache_bytes, 50 << 20);
  EXPECT_TRUE(says(error_of([&] { DeviceArray<int>(*device, size_t{1} << 40); }), "has no room"));
  std::thread([&] {
    const DeviceArray<int> count(*device, std::vector{1});
    // Over 48 KiB of shared memory must be asked for.
    device->compile(counting_kernel)->launch("count_threads", {7, 64, 100000}, count.data());
    EXPECT_EQ(count.to_host(), std::vector{1 + 7 * 64});
  }).join();
}

TEST_F(Driver, KeepsTwoCardsOfOneNameApart) {
  set("STAND_IN_CARDS", "2");
  const std::vector<ListedCard> cards = list_cuda_cards();
  ASSERT_EQ(cards.size(), 2);
  EXPECT_EQ(cards[0].uuid, "GPU-ab000000-0000-0000-0000-000000000000");
  EXPECT_EQ(cards[1].uuid, "GPU-ab000000-0000-0000-0000-000000000001");
  const auto first = open_cuda_device(0), second = open_cuda_device(1);
  const DeviceArray<int> one(*first, std::vector{1}), two(*second, std::vector{2});
  EXPECT_EQ(one.to_host(), std::vector{1});
  EXPECT_EQ(two.to_host(), std::vector{2});
  int number = 0;
  EXPECT_THROW(second->download(&number, one.data(), sizeof number), std::runtime_error);
}

TEST_F(Driver, DownloadsThroughPinnedBuffersThatAreShorterThanTheCopy) {
  const auto device = open_cuda_device();
  std::vector<int> numbers((5 << 20) + 7), copy(numbers.size() - 3);
  std::iota(numbers.begin(), numbers.end(), 0);
  const DeviceArray<int> array(*device, numbers);
  std::thread([&] { array.download_beside_kernels(copy, 3); }).join();
  EXPECT_TRUE(std::equal(copy.begin(), copy.end(), numbers.begin() + 3));
}

TEST_F(Driver, RecordsAProductAndRepeatsIt) {
  const auto device = open_cuda_device();
  ASSERT_TRUE(device->can_multiply());
  const auto module = device->compile("");
  const DeviceArray<double> matrix(*device, std::vector<double>{1, 2, 3, 4, 5, 6});
  const auto repeat = [&](bool is_transposed, bool adds) {
    // Two chains, each with an operand and then a result.
    const DeviceArray<double> slots(*device, std::vector<double>{1, 10, 100, 0, 0, 0, 2, 20, 200, 0, 0, 0});
    const DeviceStep step =
        MatrixProduct{matrix.data(), 3, 2, is_transposed, slots.data(), slots.data() + 3, 2, 6, adds};
    int looks = 0;
    module->repeat({&step, 1}, 3, [&] { return ++looks <= 3; });
    return slots.to_host();
  };
  EXPECT_EQ(repeat(false, true),
            (std::vector<double>{1, 10, 100, 410, 520, 630, 2, 20, 200, 820, 1040, 1260}));
  EXPECT_EQ(repeat(true, false), (std::vector<double>{1, 10, 100, 321, 654, 0, 2, 20, 200, 642, 1308, 0}));
}

}  // namespace
}  // namespace warpfrog
