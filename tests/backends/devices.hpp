#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "host/backends/cuda/driver.hpp"
#include "host/backends/emulated/device.hpp"
#include "tests/toolchain/skip.hpp"

namespace warpfrog {

// The base of tests whose one body runs on the emulated device, and on a GPU where there is one.
class OnDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "emulated") SKIP_FOR(why_no_host_compiler());
    try {
      device_ = open(1);
    } catch (const NoGpu& error) {
      GTEST_SKIP() << error.what();
    }
  }

  static std::shared_ptr<Gpu> open(unsigned order_seed) {
    return GetParam() == "cuda" ? open_cuda_device() : open_emulated_device(order_seed);
  }

  std::shared_ptr<Gpu> device_;
};

}  // namespace warpfrog

#define RUN_ON_EACH_DEVICE(Suite)                                        \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("emulated", "cuda"), \
                           [](const auto& test) { return test.param; })
