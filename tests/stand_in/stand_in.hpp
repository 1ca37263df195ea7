// The base of tests whose driver, NVRTC and cuBLAS are the stand-ins of bench/stand_in.
#pragma once

#include <dlfcn.h>

#include <filesystem>

#include "bench/stand_in/stand_in.hpp"
#include "tests/toolchain/sandbox.hpp"

namespace warpfrog {

class StandIn : public Sandbox {
 protected:
  StandIn() { set("WARPFROG_CUDA_PATH", folder()); }

  // The program is linked with the stand-in driver, so the loader takes that for any libcuda.so.1.
  static Path folder() {
    Dl_info driver{};
    dladdr(reinterpret_cast<void*>(&stand_in_select), &driver);
    return Path(driver.dli_fname).parent_path();
  }

  // Puts an NVRTC of a release such as "12.4" into a folder of the sandbox, and returns the folder.
  Path install_nvrtc(const std::string& release, const Path& place) const {
    Path to = scratch_.path() / place;
    const Path name = "libnvrtc.so." + release.substr(0, 2);
    std::filesystem::create_directories(to);
    std::filesystem::copy_file(folder() / "libnvrtc.so.13", to / name);
    std::filesystem::create_symlink(name, to / ("libnvrtc-builtins.so." + release));
    return to;
  }
};

}  // namespace warpfrog
