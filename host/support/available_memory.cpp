#include "host/support/available_memory.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <sstream>
#include <string_view>

namespace warpfrog {
namespace {

constexpr double kibibyte = 1024;

// Each thread maps a stack, and glibc reserves addresses for a heap of its own.
constexpr double thread_stack = 8 << 20;
constexpr double thread_heap = 64 << 20;

class Report {
 public:
  explicit Report(const std::string& path) {
    std::ostringstream text;
    text << '\n' << std::ifstream(path).rdbuf();
    text_ = text.str();
  }

  // The number after `key` at the start of a line.
  std::optional<double> number(const std::string& key = "") const {
    const std::size_t at = text_.find('\n' + key);
    if (at == std::string::npos) return {};
    const char* const start = text_.c_str() + at + 1 + key.size();
    char* end = nullptr;
    const auto value = static_cast<double>(std::strtoull(start, &end, 10));
    return end == start ? std::nullopt : std::optional(value);
  }

 private:
  std::string text_;
};

struct Hierarchy {
  const char* mount;
  const char* limit;
  const char* usage;
  const char* stat_prefix;
};

constexpr Hierarchy version_1{"/sys/fs/cgroup/memory", "/memory.limit_in_bytes", "/memory.usage_in_bytes",
                              "total_"};
constexpr Hierarchy version_2{"/sys/fs/cgroup", "/memory.max", "/memory.current", ""};

// Cached files count as used, but the kernel evicts them on demand, so they are added back.
double room_in_group(const std::string& folder, const Hierarchy& kind) {
  constexpr double unlimited = 0x1p62;
  const double limit = Report(folder + kind.limit).number().value_or(unlimited);
  if (limit >= unlimited) return HUGE_VAL;
  const Report stat(folder + "/memory.stat");
  const std::string prefix = kind.stat_prefix;
  const double cached =
      stat.number(prefix + "active_file ").value_or(0) + stat.number(prefix + "inactive_file ").value_or(0);
  return limit - std::max(Report(folder + kind.usage).number().value_or(0) - cached, 0.0);
}

// Slurm limits a job, which is some levels above its processes. A container may see its own group at the top.
double room_in_groups(const std::string& root) {
  double room = HUGE_VAL;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_unified = line.starts_with("0::");
    if (!is_unified && line.find(":memory:") == std::string::npos) continue;
    const Hierarchy& kind = is_unified ? version_2 : version_1;
    const std::string top = root + kind.mount;
    std::string group = line.substr(std::min(line.find('/'), line.size()));
    for (;; group.erase(group.rfind('/'))) {
      room = std::min(room, room_in_group(top + group, kind));
      if (group.size() <= 1) break;
    }
  }
  return room;
}

double room_below(int resource, double used, double per_thread, double threads_started) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return HUGE_VAL;
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  const double room = static_cast<double>(limit.rlim_cur) - used;
  return room - std::min(std::max(CPU_COUNT(&cores) - threads_started, 0.0) * per_thread, room / 2);
}

}  // namespace

AvailableMemory available_memory(const std::string& root) {
  const Report status(root + "/proc/self/status");
  const auto own = [&](const char* key) { return status.number(key).value_or(0) * kibibyte; };
  AvailableMemory least{Report(root + "/proc/meminfo").number("MemAvailable:").value_or(HUGE_VAL) * kibibyte,
                        "this machine", own("VmRSS:")};
  const auto consider = [&](double bytes, const char* bound) {
    if (bytes < least.bytes) least = {std::max(bytes, 0.0), bound, least.resident};
  };
  const double threads = status.number("Threads:").value_or(1);
  consider(room_in_groups(root), "the limit of this job or container");
  consider(room_below(RLIMIT_AS, own("VmSize:"), thread_stack + thread_heap, threads), "ulimit -v");
  consider(room_below(RLIMIT_DATA, own("VmData:"), thread_stack, threads), "ulimit -d");
  return least;
}

std::size_t affordable_numbers(std::size_t wanted, int shares) {
  // A request this small is granted unchecked, because checking takes as long as copying it.
  constexpr std::size_t trifle = 1 << 17;
  if (wanted <= trifle) return wanted;
  const double share = available_memory().bytes / shares / sizeof(double);
  return static_cast<std::size_t>(std::clamp<double>(share, trifle, static_cast<double>(wanted)));
}

std::string bytes_text(double bytes) {
  const double mebibytes = bytes / kibibyte / kibibyte;
  if (mebibytes >= kibibyte) return fmt::format("{:.1f} GiB", mebibytes / kibibyte);
  return mebibytes >= 1 ? fmt::format("{:.0f} MiB", mebibytes) : fmt::format("{:.0f} KiB", bytes / kibibyte);
}

}  // namespace warpfrog
