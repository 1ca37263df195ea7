// The Thread of kernels/cuda/thread.hpp on the emulated device, where it is a fiber.
#pragma once

namespace warpfrog::gpu {

// The source line of a call. As a default argument it records the caller's line.
struct Site {
  explicit Site(const char* in_file = __builtin_FILE(), int on_line = __builtin_LINE())
      : file(in_file), line(on_line) {}

  const char* file;
  int line;
};

enum class Meeting { exit, sync_block, sync_warp, vote, shuffle };

struct Arrival {
  Meeting meeting = Meeting::exit;
  Site site = Site();
  double value = 0;
  int lanes = 0;
};

// The scheduler fills this in for each thread. `meet` suspends the thread until the others have arrived.
struct ThreadContext {
  int index = 0;
  int block = 0;
  double* shared_memory = nullptr;
  double (*meet)(ThreadContext&, const Arrival&) = nullptr;
};

struct Thread {
  ThreadContext* context;

  int index() const { return context->index; }
  int block() const { return context->block; }
  void count_blocks_from(int first) const { context->block -= first; }
  double* shared_memory() const { return context->shared_memory; }

  void sync_block(Site site = Site()) const { context->meet(*context, {Meeting::sync_block, site}); }
  void sync_warp(Site site = Site()) const { context->meet(*context, {Meeting::sync_warp, site}); }

  bool any_in_warp(bool vote, Site site = Site()) const {
    return context->meet(*context, {Meeting::vote, site, vote ? 1.0 : 0.0}) != 0;
  }

  double add_partner(double value, int lanes, Site site = Site()) const {
    return context->meet(*context, {Meeting::shuffle, site, value, lanes});
  }
};

inline void keep_branch() {}

// Describes a compiled kernel, so that the emulated device can refuse the launches that CUDA would refuse.
struct EmulatedKernel {
  void (*run)(Thread, const void* arguments);
  int max_threads;
  unsigned long argument_bytes;
};

}  // namespace warpfrog::gpu

#define WF_ENTRY(name, threads, blocks, Arguments, function)               \
  extern "C" void name(warpfrog::gpu::EmulatedKernel* kernel) {            \
    const auto run = [](warpfrog::gpu::Thread thread, const void* bytes) { \
      const Arguments arguments = *static_cast<const Arguments*>(bytes);   \
      function(thread, arguments);                                         \
    };                                                                     \
    *kernel = {run, threads, sizeof(Arguments)};                           \
  }
