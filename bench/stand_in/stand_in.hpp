// A stand-in for NVIDIA's driver, which shows what the host does in a run on a GPU. It checks and counts
// every call, and runs no device code, so it says nothing of a GPU's speed.
//
// With its folder in LD_LIBRARY_PATH and WARPFROG_CUDA_PATH, `warpfrog` takes it for the driver and cuBLAS,
// and takes nvrtc.cpp for NVRTC. A kernel that has an `Answer` is answered by that, and any other runs as on
// the emulated device.
//
//   STAND_IN_CARDS=1           how many cards there are
//   STAND_IN_FIRST_UUID=0      their UUIDs count from this
//   STAND_IN_ARCHITECTURE=90   all are H100s but for this number
//   STAND_IN_DRIVER=13000      the CUDA release of the driver: 12020 is that of driver 535
//   STAND_IN_KERNELS=emulated  leaves the answers out, so that any model gets right draws
//   STAND_IN_FAULT=            `start`: the driver does not match the kernel's module
//                              `stack`: kernels need huge stacks
//                              `exp`: emulated kernels compute expm1 in place of exp
//   STAND_IN_REPORT=FILE       where the counts go, as JSON, when the process ends
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

// The stand-in has its own types for NVIDIA's handles, which Clang's sanitizer would report at every call.
#ifdef __clang__
#define STAND_IN_EXPORT extern "C" __attribute__((visibility("default"), no_sanitize("function")))
#else
#define STAND_IN_EXPORT extern "C" __attribute__((visibility("default")))
#endif

namespace warpfrog::stand_in {

struct Grid {
  unsigned blocks;
  unsigned threads;
  unsigned shared_bytes;
};

// Host code that takes a kernel's place. Each file in answers/ defines one or more as constants.
struct Answer {
  // For the kernel of this name, in a module whose source holds `mark`.
  template <class Arguments>
  Answer(std::string_view kernel, std::string_view mark, void (*answer)(const Grid&, const Arguments&))
      : kernel(kernel),
        mark(mark),
        argument_bytes(sizeof(Arguments)),
        run([answer](const Grid& grid, const void* bytes) {
          answer(grid, *static_cast<const Arguments*>(bytes));
        }),
        next(first) {
    first = this;
  }

  std::string_view kernel;
  std::string_view mark;
  std::size_t argument_bytes;
  std::function<void(const Grid&, const void*)> run;

  const Answer* next;
  static inline const Answer* first = nullptr;
};

// An answer to a launch of chains says whether they adapt. Warm-up ends where those that do not begin for
// good.
void note_chains(bool adapt);

}  // namespace warpfrog::stand_in

// For code that stands in for the CUDA runtime. The first counts as a launch. The second makes current the
// card that holds `memory`, or card 0 if that is null, and returns its number.
STAND_IN_EXPORT void stand_in_launch(const std::function<void()>& kernel);
STAND_IN_EXPORT int stand_in_select(const void* memory);

STAND_IN_EXPORT int cuMemAlloc_v2(void** memory, std::size_t bytes);
STAND_IN_EXPORT int cuMemFree_v2(void* memory);
STAND_IN_EXPORT int cuMemcpyHtoD_v2(void* to, const void* from, std::size_t bytes);
STAND_IN_EXPORT int cuMemcpyDtoH_v2(void* to, const void* from, std::size_t bytes);
