#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <stdexcept>

#include "host/toolchain/gpu_compiler.hpp"

namespace warpfrog {
namespace {

// The kernels need C++20, which came with NVRTC 12.
constexpr int oldest_major = 12;
constexpr int newest_major = 13;
// CUDA 13 dropped the cards before the T4.
constexpr int oldest_architecture_of_13 = 75;

std::vector<std::string> nvrtc_files() { return in_cuda_toolkit({"libnvrtc.so.13", "libnvrtc.so.12"}); }

Nvrtc open_nvrtc(const std::string& file) {
  Nvrtc nvrtc{{SharedLibrary({file})}};
  const NvrtcApi& api = nvrtc.api;
  nvrtc.folder = api.library.folder();
  api.check(api.nvrtcVersion(&nvrtc.version.major, &nvrtc.version.minor));
  // NVRTC opens its builtins by bare name, so they are loaded here in case the loader's path lacks them.
  const std::string builtins = "libnvrtc-builtins.so." + nvrtc.version.text();
  SharedLibrary({nvrtc.folder + "/" + builtins, builtins});
  int count = 0;
  api.check(api.nvrtcGetNumSupportedArchs(&count));
  nvrtc.architectures.resize(count);
  api.check(api.nvrtcGetSupportedArchs(nvrtc.architectures.data()));
  return nvrtc;
}

// Returns null if the library cannot be loaded, and adds the reason to `faults` unless the file is absent.
const Nvrtc* try_to_load(const std::string& file, std::vector<std::string>& faults) {
  static std::mutex mutex;
  static std::map<std::string, Nvrtc> loaded;
  const std::lock_guard lock(mutex);
  try {
    if (!loaded.contains(file)) loaded.emplace(file, open_nvrtc(file));
    return &loaded.at(file);
  } catch (const std::runtime_error& error) {
    const bool is_absent =
        std::string_view(error.what()).starts_with(file) && file.find('/') == std::string::npos;
    if (!is_absent) faults.emplace_back(error.what());
    return nullptr;
  }
}

// A driver runs the machine code of any NVRTC of its own major release or an older one, but it compiles only
// PTX that is no newer than itself. Empty if the NVRTC suits.
std::string why_unsuitable(const Nvrtc& nvrtc, int architecture, std::optional<CudaVersion> driver) {
  const std::string name = fmt::format("{} in {}", nvrtc.name(), nvrtc.folder);
  if (architecture < nvrtc.architectures.front())
    return fmt::format("{} is too new for sm_{}", name, architecture);
  const bool needs_ptx = !std::ranges::binary_search(nvrtc.architectures, architecture);
  if (!driver || (needs_ptx ? nvrtc.version <= *driver : nvrtc.version.major <= driver->major)) return {};
  return fmt::format("{} is too new for the driver, which runs CUDA {} at most", name, driver->text());
}

[[noreturn]] void refuse(std::vector<std::string> faults, int architecture,
                         std::optional<CudaVersion> driver) {
  const bool needs_older =
      architecture < oldest_architecture_of_13 || (driver && driver->major < newest_major);
  // One library may have been reached by several paths.
  std::ranges::sort(faults);
  faults.erase(std::unique(faults.begin(), faults.end()), faults.end());
  const std::string cause =
      faults.empty() ? "NVRTC, which compiles models for the GPU, is not installed"
                     : fmt::format("no NVRTC can compile for the GPU ({})", fmt::join(faults, "; "));
  throw std::runtime_error(cause + ". " + how_to_install_cuda(needs_older ? oldest_major : newest_major));
}

}  // namespace

std::vector<const Nvrtc*> installed_nvrtcs() {
  std::vector<const Nvrtc*> found;
  std::vector<std::string> faults;
  for (const std::string& file : nvrtc_files()) {
    const Nvrtc* nvrtc = try_to_load(file, faults);
    const auto is_same = [&](const Nvrtc* other) {
      return other->api.nvrtcVersion == nvrtc->api.nvrtcVersion;
    };
    if (nvrtc && std::ranges::none_of(found, is_same)) found.push_back(nvrtc);
  }
  return found;
}

GpuCompiler::GpuCompiler(int architecture, std::optional<CudaVersion> driver) : architecture_(architecture) {
  if (driver && driver->major < oldest_major) {
    throw std::runtime_error(
        fmt::format("the NVIDIA driver runs CUDA {} at most, and warpfrog needs 12. Update the driver to "
                    "release 525 or later",
                    driver->major));
  }
  std::vector<std::string> faults;
  for (const std::string& file : nvrtc_files()) {
    const Nvrtc* nvrtc = try_to_load(file, faults);
    if (!nvrtc) continue;
    if (std::string reason = why_unsuitable(*nvrtc, architecture, driver); !reason.empty()) {
      faults.push_back(std::move(reason));
    } else if (std::ranges::binary_search(nvrtc->architectures, architecture)) {
      nvrtc_ = nvrtc;
      return;
    } else if (!nvrtc_ || nvrtc_->version < nvrtc->version) {
      nvrtc_ = nvrtc;
    }
  }
  if (!nvrtc_) refuse(faults, architecture, driver);
  makes_ptx_ = true;
  architecture_ = *std::prev(std::ranges::upper_bound(nvrtc_->architectures, architecture));
}

}  // namespace warpfrog
