#include <dlfcn.h>
#include <fmt/core.h>

#include <atomic>
#include <cstdint>
#include <stdexcept>

#include "host/support/descriptor.hpp"
#include "host/toolchain/toolchain.hpp"

namespace warpfrog {
namespace {

// The loader identifies a library by its path, and descriptor numbers get reused. So each path is made
// unique, by spelling the bits of a counter as the harmless steps "/" and "./".
std::string fresh_path_of(const Descriptor& file) {
  static std::atomic<std::uint64_t> count = 0;
  std::string path = "/proc/self/fd/";
  for (std::uint64_t bits = ++count; bits != 0; bits /= 2) path += bits % 2 == 0 ? "/" : "./";
  return path + std::to_string(file.number());
}

}  // namespace

// A copy in memory runs even where the cache is mounted noexec, and outlives the entry that it came from.
HostModule::HostModule(std::string_view library) {
  const MemoryFile file(library);
  void* handle = dlopen(fresh_path_of(file).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle) throw std::runtime_error(fmt::format("cannot load a compiled kernel: {}", dlerror()));
  library_.reset(handle, dlclose);
}

void* HostModule::symbol(const char* name) const {
  void* address = dlsym(library_.get(), name);
  if (!address) throw std::runtime_error(fmt::format("the compiled kernel has no function '{}'", name));
  return address;
}

}  // namespace warpfrog
