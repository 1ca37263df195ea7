// Times are CPU times, so that other processes do not disturb them.
#include <fmt/core.h>

#include <cstdlib>
#include <ctime>
#include <fstream>
#include <mutex>
#include <optional>
#include <thread>

#include "bench/stand_in/driver/state.hpp"

namespace warpfrog::stand_in {
namespace {

double seconds_of(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

// From the first reading of a clock to the last.
struct Span {
  std::optional<double> first;
  double seconds = 0;

  void read(double now) {
    if (!first) first = now;
    seconds = now - *first;
  }
};

thread_local double own_seconds_in_calls = 0;

struct Counts {
  std::mutex mutex;
  std::size_t calls = 0, launches = 0;
  std::size_t allocations = 0, allocated_bytes = 0, pinned_allocations = 0;
  std::size_t uploaded = 0, downloaded = 0, downloaded_pinned = 0;
  std::optional<std::size_t> copied_in_warmup;
  double seconds_in_calls = 0, seconds_in_copies = 0;

  // Between the first launch and the last, outside the driver. The card waits for the thread that launches,
  // while the others may work beside it.
  Span launching_thread, all_threads;
  std::thread::id launcher;

  ~Counts() {
    const char* path = std::getenv("STAND_IN_REPORT");
    if (!path) return;
    const std::size_t copied = uploaded + downloaded, warmup = copied_in_warmup.value_or(copied);
    std::ofstream(path) << fmt::format(
        R"({{"calls": {}, "launches": {}, "allocations": {}, "allocated_bytes": {}, "pinned_allocations": {}, )"
        R"("uploaded_bytes": {}, "downloaded_bytes": {}, "downloaded_pinned_bytes": {}, "warmup_bytes": {}, )"
        R"("sampling_bytes": {}, "host_seconds_between_launches": {:.4f}, )"
        R"("background_seconds": {:.4f}, "copy_seconds": {:.4f}}})",
        calls, launches, allocations, allocated_bytes, pinned_allocations, uploaded, downloaded,
        downloaded_pinned, warmup, copied - warmup, launching_thread.seconds,
        all_threads.seconds - launching_thread.seconds, seconds_in_copies);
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
  if (++counts.launches == 1) counts.launcher = std::this_thread::get_id();
  if (counts.launcher != std::this_thread::get_id()) return;
  counts.launching_thread.read(start_ - own_seconds_in_calls);
  counts.all_threads.read(seconds_of(CLOCK_PROCESS_CPUTIME_ID) - counts.seconds_in_calls);
}

Call::~Call() {
  const double seconds = seconds_of(CLOCK_THREAD_CPUTIME_ID) - start_;
  const std::lock_guard lock(counts.mutex);
  own_seconds_in_calls += seconds;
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
