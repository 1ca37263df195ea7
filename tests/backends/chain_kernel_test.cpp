// When the chain kernel keeps its bound on registers.
#include "host/backends/cuda/chain_kernel.hpp"

#include <gtest/gtest.h>

namespace warpfrog {
namespace {

struct ModuleWithStack : DeviceModule {
  explicit ModuleWithStack(std::shared_ptr<int> bytes) : bytes(std::move(bytes)) {}
  int stack_bytes() const override { return *bytes; }
  void repeat(std::span<const DeviceStep>, int, const std::function<bool()>&) override {}
  void launch_bytes(const char*, const Grid&, std::span<const std::byte>) override {}

  std::shared_ptr<int> bytes;
};

// Its modules have the given stacks in turn. It runs nothing.
struct GpuWithStacks : Gpu {
  const Card& card() const override { return no_card; }
  bool is_cuda() const override { return false; }
  void* allocate(size_t) override { return nullptr; }
  void release(void*) noexcept override {}
  void upload(void*, const void*, size_t) override {}
  void download(void*, const void*, size_t) override {}
  std::unique_ptr<DeviceModule> compile(const std::string&) override {
    return std::make_unique<ModuleWithStack>(stacks.at(compiles++));
  }

  Card no_card;
  std::vector<std::shared_ptr<int>> stacks;
  size_t compiles = 0;
};

TEST(ChainKernel, IsCompiledAgainOnlyForALargeStackAndKeepsTheSmaller) {
  struct Case {
    int bounded, unbounded;
    size_t compiles, kept;
  };
  for (const Case& each : {Case{40, 40, 1, 0}, {400, 0, 2, 1}, {4000, 4000, 2, 0}}) {
    GpuWithStacks gpu;
    gpu.stacks = {std::make_shared<int>(each.bounded), std::make_shared<int>(each.unbounded)};
    const ChainKernel kernel(gpu, {}, nuts_sampler(), {.resident_blocks = 16});
    EXPECT_EQ(gpu.compiles, each.compiles) << each.bounded;
    EXPECT_EQ(gpu.stacks[each.kept].use_count(), 2) << each.bounded;
  }
}

}  // namespace
}  // namespace warpfrog
