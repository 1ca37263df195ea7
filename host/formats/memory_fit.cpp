#include "host/formats/memory_fit.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <map>
#include <mutex>
#include <system_error>

#include "host/support/available_memory.hpp"

namespace warpfrog {
namespace {

namespace fs = std::filesystem;

// The rest is left for the arrays that the fit is made from, and for the work that follows.
constexpr double most_of_memory = 0.25;

struct OpenFits {
  std::mutex mutex;
  std::map<fs::path, int> descriptors;
};

// It is never destroyed, since a thread may still be at work when the process exits.
OpenFits& open_fits() {
  static auto* const fits = new OpenFits;
  return *fits;
}

// Negative unless the fit is in memory.
int descriptor_of(const fs::path& path) {
  const std::lock_guard lock(open_fits().mutex);
  const auto found = open_fits().descriptors.find(path);
  return found == open_fits().descriptors.end() ? -1 : found->second;
}

}  // namespace

MemoryFit::MemoryFit(const std::string& name) : path_(fmt::format("<{}>", name)) {
  const std::lock_guard lock(open_fits().mutex);
  for (int copy = 2; !open_fits().descriptors.emplace(path_, file_.number()).second; ++copy)
    path_ = fmt::format("<{} {}>", name, copy);
}

MemoryFit::~MemoryFit() {
  const std::lock_guard lock(open_fits().mutex);
  open_fits().descriptors.erase(path_);
}

bool is_in_memory(const fs::path& path) { return descriptor_of(path) >= 0; }

fs::path location_of(const fs::path& path) {
  return is_in_memory(path) ? fs::path(fmt::format("/proc/self/fd/{}", descriptor_of(path))) : path;
}

void make_room_in(const fs::path& path, double bytes, double limit) {
  if (!is_in_memory(path) || bytes <= most_of_memory * std::min(limit, available_memory().bytes)) return;
  std::string name = fs::temp_directory_path() / ".warpfrog-fit-XXXXXX";
  const Descriptor file(mkostemp(name.data(), O_CLOEXEC));
  if (file.number() < 0 || unlink(name.c_str()) != 0 ||
      dup3(file.number(), descriptor_of(path), O_CLOEXEC) < 0)
    throw std::system_error(errno, std::generic_category(),
                            "cannot keep a fit that outgrows memory as " + name);
}

void copy_fit(const fs::path& from, const fs::path& to) {
  const fs::path target = location_of(to);
  std::ofstream(target).close();  // which gives it the permissions of a new file
  const fs::perms permissions = fs::status(is_in_memory(from) ? target : from).permissions();
  fs::copy_file(location_of(from), target, fs::copy_options::overwrite_existing);
  fs::permissions(target, permissions | fs::perms::owner_write);
}

}  // namespace warpfrog
