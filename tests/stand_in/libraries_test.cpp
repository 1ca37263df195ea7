// Which NVRTC a card gets, on the machines that people have.
#include "host/backends/cuda/driver.hpp"
#include "host/toolchain/gpu_compiler.hpp"
#include "tests/stand_in/stand_in.hpp"

namespace warpfrog {
namespace {

class Libraries : public StandIn {
 protected:
  // The stand-in driver refuses an image that the real one would.
  static std::string compiler_that_works() {
    const auto device = open_cuda_device();
    device->compile("");
    return GpuCompiler(device->card().architecture, cuda_driver_version()).describe();
  }

  void install_only(const std::vector<std::string>& releases) {
    std::string path = scratch_.path();
    for (const std::string& release : releases) path += ":" + install_nvrtc(release, release).string();
    set("WARPFROG_CUDA_PATH", path);
  }

  void search_everywhere() {
    for (const char* variable : {"WARPFROG_CUDA_PATH", "CUDA_HOME", "VIRTUAL_ENV", "CONDA_PREFIX"})
      set(variable, "");
  }
};

TEST_F(Libraries, Driver535TakesNvrtc12ThoughThereIsA13) {
  install_only({"13.0", "12.9"});
  EXPECT_EQ(compiler_that_works(), "NVRTC 13.0, machine code for sm_90");
  set("STAND_IN_DRIVER", "12020");
  EXPECT_EQ(compiler_that_works(), "NVRTC 12.9, machine code for sm_90");
}

TEST_F(Libraries, Driver535WithNvrtc13AloneIsToldWhatToInstall) {
  set("STAND_IN_DRIVER", "12020");
  const std::string error = error_of(compiler_that_works);
  EXPECT_TRUE(says(error, "too new for the driver, which runs CUDA 12.2"));
  EXPECT_TRUE(says(error, "warpfrog[cuda12]"));
}

TEST_F(Libraries, ACardThatCuda13DroppedTakesNvrtc12) {
  set("STAND_IN_ARCHITECTURE", "70");
  EXPECT_TRUE(says(error_of(compiler_that_works), "warpfrog[cuda12]"));
  install_only({"13.0", "12.4"});
  EXPECT_EQ(compiler_that_works(), "NVRTC 12.4, machine code for sm_70");
}

TEST_F(Libraries, ACardNewerThanNvrtcGetsPtx) {
  set("STAND_IN_ARCHITECTURE", "120");
  set("STAND_IN_DRIVER", "12080");
  install_only({"12.4"});
  EXPECT_EQ(compiler_that_works(), "NVRTC 12.4, PTX for compute_90");
}

TEST_F(Libraries, MachineCodeIsPreferredToPtx) {
  set("STAND_IN_ARCHITECTURE", "120");
  install_only({"12.4", "12.8"});
  EXPECT_EQ(compiler_that_works(), "NVRTC 12.8, machine code for sm_120");
}

TEST_F(Libraries, PtxIsNeverNewerThanTheDriver) {
  set("STAND_IN_ARCHITECTURE", "121");
  set("STAND_IN_DRIVER", "12080");
  install_only({"12.9", "12.4", "12.8"});
  EXPECT_EQ(compiler_that_works(), "NVRTC 12.8, PTX for compute_120");
}

TEST_F(Libraries, NoNvrtcIsNamedWithItsRemedy) {
  install_only({});
  EXPECT_TRUE(
      says(error_of(compiler_that_works), "is not installed. Run `pip install \"warpfrog[cuda13]\"`"));
}

TEST_F(Libraries, ABrokenNvrtcIsPassedOverOrNamed) {
  write_bytes(scratch_.path() / "libnvrtc.so.13", "not a library");
  install_only({});
  EXPECT_TRUE(says(error_of(compiler_that_works), "libnvrtc.so.13"));
  install_only({"12.4"});
  EXPECT_EQ(compiler_that_works(), "NVRTC 12.4, machine code for sm_90");
}

TEST_F(Libraries, AreFoundInPipsFoldersForCuda12) {
  const Path wheels = scratch_.path() / "env/lib/python3.11/site-packages/nvidia";
  install_nvrtc("12.6", wheels / "cuda_nvrtc/lib");
  std::filesystem::create_directories(wheels / "cublas/lib");
  std::filesystem::copy_file(folder() / "libcublas.so.13", wheels / "cublas/lib/libcublas.so.12");
  search_everywhere();
  set("VIRTUAL_ENV", scratch_.path() / "env");
  EXPECT_EQ(compiler_that_works(), "NVRTC 12.6, machine code for sm_90");
  EXPECT_EQ(open_cublas(12).folder(), wheels / "cublas/lib");
}

TEST_F(Libraries, AreFoundInPipsFolderForCuda13AndInCondas) {
  install_nvrtc("13.7", "pip/lib/python3.12/site-packages/nvidia/cu13/lib");
  install_nvrtc("12.7", "conda/lib");
  search_everywhere();
  set("CONDA_PREFIX", scratch_.path() / "conda");
  EXPECT_EQ(compiler_that_works(), "NVRTC 12.7, machine code for sm_90");
  set("VIRTUAL_ENV", scratch_.path() / "pip");
  EXPECT_EQ(compiler_that_works(), "NVRTC 13.7, machine code for sm_90");
}

TEST_F(Libraries, ACardWithoutCublasCannotMultiply) {
  install_only({"13.0"});
  EXPECT_FALSE(open_cuda_device()->can_multiply());
}

}  // namespace
}  // namespace warpfrog
