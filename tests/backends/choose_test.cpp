#include "host/backends/choose.hpp"

#include <cstdlib>

#include "tests/backends/devices.hpp"
#include "tests/backends/test_models.hpp"

namespace warpfrog {
namespace {

Placement choose(std::string_view device, std::optional<int> chains = {}, RunLength length = {}) {
  return choose_backend(load_test_model("predictive").trace_log_density(), nuts_sampler(), device, chains,
                        length);
}

bool has_gpu() {
  try {
    return open_cuda_device() != nullptr;
  } catch (const NoGpu&) {
    return false;
  }
}

using Choice = NeedsHostCompiler;

TEST_F(Choice, ASmallRunStaysOnTheCpu) {
  const Placement placement = choose("auto");
  EXPECT_EQ(placement.device, "cpu");
  EXPECT_GE(placement.chains, 8);
}

TEST_F(Choice, AHugeRunTakesTheGpuIfThereIsOne) {
  const Placement placement = choose("auto", 100000, {.transitions = 1e5});
  EXPECT_EQ(placement.device, has_gpu() ? "cuda" : "cpu");
  EXPECT_EQ(placement.chains, 100000);
}

TEST_F(Choice, AskingForCudaNeverFallsBack) {
  if (has_gpu()) {
    EXPECT_EQ(choose("cuda").device, "cuda");
  } else {
    EXPECT_THROW(choose("cuda"), NoGpu);
  }
}

TEST_F(Choice, UnknownDevicesAndTeamSizesAreTheUsersFault) {
  EXPECT_THROW(choose("gpu"), UserError);
  setenv("WARPFROG_TEAM_SIZE", "48", 1);
  EXPECT_THROW(choose("emulated"), UserError);
  setenv("WARPFROG_TEAM_SIZE", "32", 1);
  EXPECT_EQ(choose("emulated", 7).device, "emulated");
  unsetenv("WARPFROG_TEAM_SIZE");
}

}  // namespace
}  // namespace warpfrog
