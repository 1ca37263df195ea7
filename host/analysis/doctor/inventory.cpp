#include "host/analysis/doctor/inventory.hpp"

#include <fmt/core.h>
#include <gnu/libc-version.h>
#include <oneapi/tbb/info.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "diagnostics/summary.hpp"
#include "host/toolchain/cache.hpp"
#include "host/toolchain/gpu_compiler.hpp"
#include "host/toolchain/toolchain.hpp"

namespace warpfrog {
namespace {

namespace fs = std::filesystem;

// The first line of a file that starts with `prefix`, or nothing.
std::string line_of(const fs::path& path, std::string_view prefix = "") {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(prefix)) return line;
  }
  return {};
}

std::string describe_system() {
  utsname system{};
  uname(&system);
  return fmt::format("{} {} on {}, glibc {}", +system.sysname, +system.release, +system.machine,
                     gnu_get_libc_version());
}

std::string describe_processor() {
  const std::string line = line_of("/proc/cpuinfo", "model name");
  const std::size_t colon = line.find(": ");
  return colon == std::string::npos ? "unnamed" : line.substr(colon + 2);
}

// The kernel lists a card on the bus whether or not it has a driver. Class 3 is that of display controllers.
bool has_nvidia_hardware() {
  std::error_code error;
  for (fs::directory_iterator next("/sys/bus/pci/devices", error), end; !error && next != end;
       next.increment(error)) {
    if (line_of(next->path() / "vendor") == "0x10de" && line_of(next->path() / "class").starts_with("0x03"))
      return true;
  }
  return false;
}

std::map<std::string, std::string> relevant_variables() {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry, name = text.substr(0, text.find('='));
    const bool is_relevant = name.starts_with("WARPFROG_") || name == "CUDA_HOME" ||
                             name == "CUDA_VISIBLE_DEVICES" || name == "CXX" || name == "LD_LIBRARY_PATH" ||
                             name == "VIRTUAL_ENV" || name == "CONDA_PREFIX";
    if (is_relevant && name != text) variables[name] = text.substr(name.size() + 1);
  }
  return variables;
}

void advise(Inventory& inventory, const std::string& advice) {
  if (std::ranges::count(inventory.advice, advice) == 0) inventory.advice.push_back(advice);
}

void add_card(Inventory& inventory, const ListedCard& listed, CudaVersion driver) {
  InventoryCard& card = inventory.cards.emplace_back(InventoryCard{listed});
  try {
    const GpuCompiler compiler(listed.card.architecture, driver);
    card.compiler = compiler.describe();
    card.cublas = open_cublas(compiler.nvrtc().version.major).folder();
  } catch (const std::runtime_error& error) {
    advise(inventory, card.compiler.empty()
                          ? fmt::format("The {} cannot be used: {}.", listed.card.name, error.what())
                          : fmt::format("Models with large data matrices will be slower: {}.", error.what()));
  }
}

void add_gpus(Inventory& inventory) {
  try {
    const CudaVersion version = cuda_driver_version();
    const std::string release = line_of("/sys/module/nvidia/version");
    inventory.driver =
        fmt::format("{}runs CUDA {} at most", release.empty() ? "" : release + ", which ", version.text());
    for (const ListedCard& listed : list_cuda_cards()) add_card(inventory, listed, version);
    inventory.summarizes_on_device = can_summarize_on_device();
    if (inventory.summarizes_on_device) return;
    advise(inventory,
           "Summaries and LOO will run on the host. For the GPU, build warpfrog with an nvcc that supports "
           "the card, "
           "of a major release no newer than the driver's.");
  } catch (const NoGpu& error) {
    if (!error.is_absent) {
      advise(inventory,
             fmt::format("There is {}. After a driver's update, a restart often cures this.", error.what()));
    } else if (has_nvidia_hardware()) {
      advise(inventory,
             fmt::format("This machine has an NVIDIA card, but there is {}. Install NVIDIA's driver, release "
                         "525 or later. In a "
                         "container or a batch job, ask for a GPU, and check CUDA_VISIBLE_DEVICES.",
                         error.what()));
    }
  }
}

}  // namespace

Inventory take_inventory() {
  Inventory inventory{.system = describe_system(),
                      .processor = describe_processor(),
                      .cores = tbb::info::default_concurrency(),
                      .lanes = native_lanes(),
                      .cache = toolchain::cache_folder(),
                      .variables = relevant_variables()};
  if (const std::string reason = why_no_host_compiler(); reason.empty()) {
    inventory.host_compiler = describe_host_compiler();
  } else {
    advise(inventory, fmt::format("The CPU cannot be used: {}.", reason));
  }
  for (const Nvrtc* nvrtc : installed_nvrtcs())
    inventory.nvrtcs.push_back(fmt::format("{} in {}", nvrtc->version.text(), nvrtc->folder));
  add_gpus(inventory);
  return inventory;
}

}  // namespace warpfrog
