// Times are CPU times, so that other processes do not disturb them.
#include <fmt/core.h>

#include <cstdlib>
#include <ctime>
#include <fstream>
#include <mutex>
#include <optional>

#include "bench/stand_in/driver/state.hpp"

namespace warpfrog::stand_in {
namespace {

double seconds_of(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

struct Counts {
  std::mutex mutex;
  std::size_t calls = 0, launches = 0;
  std::size_t allocations = 0, allocated_bytes = 0, pinned_allocations = 0;
  std::size_t uploaded = 0, downloaded = 0, downloaded_pinned = 0;
  std::optional<std::size_t> copied_in_warmup;
  double seconds_in_calls = 0, seconds_in_copies = 0;
  std::optional<double> host_seconds_at_first_launch;
  double host_seconds_between_launches = 0;

  // Of all the host's threads, outside the driver.
  double host_seconds() const { return seconds_of(CLOCK_PROCESS_CPUTIME_ID) - seconds_in_calls; }

  ~Counts() {
    const char* path = std::getenv("STAND_IN_REPORT");
    if (!path) return;
    const std::size_t copied = uploaded + downloaded, warmup = copied_in_warmup.value_or(copied);
    std::ofstream(path) << fmt::format(
        R"({{"calls": {}, "launches": {}, "allocations": {}, "allocated_bytes": {}, "pinned_allocations": {}, )"
        R"("uploaded_bytes": {}, "downloaded_bytes": {}, "downloaded_pinned_bytes": {}, "warmup_bytes": {}, )"
        R"("sampling_bytes": {}, "host_seconds_between_launches": {:.4f}, "copy_seconds": {:.4f}}})",
        calls, launches, allocations, allocated_bytes, pinned_allocations, uploaded, downloaded,
        downloaded_pinned, warmup, copied - warmup, host_seconds_between_launches, seconds_in_copies);
  }
} counts;

}  // namespace

Call::Call(Kind kind, std::size_t bytes, bool is_pinned)
    : kind_(kind), start_(seconds_of(CLOCK_THREAD_CPUTIME_ID)) {
  const std::lock_guard lock(counts.mutex);
  ++counts.calls;
  if (kind == allocation) ++counts.allocations, counts.allocated_bytes += bytes;
  if (kind == pinned_allocation) ++counts.pinned_allocations;
  if (kind == upload) counts.uploaded += bytes;
  if (kind == download) counts.downloaded += bytes, counts.downloaded_pinned += is_pinned ? bytes : 0;
  if (kind != launch) return;
  ++counts.launches;
  const double now = counts.host_seconds();
  counts.host_seconds_at_first_launch = counts.host_seconds_at_first_launch.value_or(now);
  counts.host_seconds_between_launches = now - counts.host_seconds_at_first_launch.value_or(now);
}

Call::~Call() {
  const double seconds = seconds_of(CLOCK_THREAD_CPUTIME_ID) - start_;
  const std::lock_guard lock(counts.mutex);
  counts.seconds_in_calls += seconds;
  if (kind_ == upload || kind_ == download) counts.seconds_in_copies += seconds;
}

void note_chains(bool adapt) {
  const std::lock_guard lock(counts.mutex);
  if (adapt) {
    counts.copied_in_warmup.reset();
  } else if (!counts.copied_in_warmup) {
    counts.copied_in_warmup = counts.uploaded + counts.downloaded;
  }
}

}  // namespace warpfrog::stand_in
