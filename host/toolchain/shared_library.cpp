#include "host/toolchain/shared_library.hpp"

#include <dlfcn.h>

#include <array>
#include <climits>
#include <stdexcept>

namespace warpfrog {

SharedLibrary::SharedLibrary(const std::vector<std::string>& candidates) {
  std::string first_error;
  for (const std::string& candidate : candidates) {
    handle_ = dlopen(candidate.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle_) return;
    if (first_error.empty()) first_error = dlerror();
  }
  throw std::runtime_error(first_error);
}

SharedLibrary::Symbol SharedLibrary::operator[](const char* name) const {
  void* address = dlsym(handle_, name);
  if (!address) throw std::runtime_error(dlerror());
  return {address};
}

std::string SharedLibrary::folder() const {
  std::array<char, PATH_MAX> path{};
  if (dlinfo(handle_, RTLD_DI_ORIGIN, path.data()) != 0) throw std::runtime_error(dlerror());
  return path.data();
}

}  // namespace warpfrog
