// Chooses among the installed NVRTCs, and compiles with the one that suits a card and its driver.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/toolchain/cuda_libraries.hpp"
#include "host/toolchain/nvrtc_api.hpp"

namespace warpfrog {

// One installed library, which stays loaded until the process ends.
struct Nvrtc {
  NvrtcApi api;
  std::string folder;
  CudaVersion version;
  std::vector<int> architectures;  // in rising order, as 90 for sm_90

  std::string name() const { return "NVRTC " + version.text(); }
};

// Returns every NVRTC that can be loaded, in the order of preference.
std::vector<const Nvrtc*> installed_nvrtcs();

class GpuCompiler {
 public:
  // Takes the first NVRTC whose machine code the card and the driver can run. Failing that, the card may be
  // newer than every NVRTC, and its driver then compiles PTX. Throws a std::runtime_error that says why none
  // suits, and what to install.
  explicit GpuCompiler(int architecture, std::optional<CudaVersion> driver = {});

  const Nvrtc& nvrtc() const { return *nvrtc_; }
  bool makes_ptx() const { return makes_ptx_; }

  // Returns text such as "NVRTC 12.4, PTX for compute_90".
  std::string describe() const;

  // An image for `cuModuleLoadData`, from the cache if it is there.
  std::string compile(std::string_view source) const;

  // What ptxas says of each function's registers, stack and spills.
  std::string assembler_report(std::string_view source) const;

 private:
  std::string target() const;
  std::vector<std::string> flags() const;

  const Nvrtc* nvrtc_ = nullptr;
  int architecture_;
  bool makes_ptx_ = false;
};

}  // namespace warpfrog
