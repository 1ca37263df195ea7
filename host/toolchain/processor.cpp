#include "host/toolchain/processor.hpp"

#include <fmt/core.h>
#ifdef __x86_64__
#include <cpuid.h>
#else
#include <sys/auxv.h>
#endif

#include "host/toolchain/toolchain.hpp"

namespace warpfrog {

#ifdef __x86_64__

int native_lanes() {
  if (__builtin_cpu_supports("avx512f")) return 8;
  return __builtin_cpu_supports("avx2") ? 4 : 2;
}

// The model and feature words of CPUID, without those that number the core.
std::string toolchain::processor_identity() {
  std::string identity = std::to_string(native_lanes());
  for (const unsigned leaf : {1U, 7U, 0x80000001U}) {
    unsigned a = 0, b = 0, c = 0, d = 0;
    __get_cpuid_count(leaf, 0, &a, &b, &c, &d);
    identity += fmt::format(" {:x} {:x} {:x} {:x}", a, leaf == 7 ? b : 0, c, d);
  }
  return identity;
}

#else

int native_lanes() { return 2; }

std::string toolchain::processor_identity() {
  return fmt::format("{:x} {:x}", getauxval(AT_HWCAP), getauxval(AT_HWCAP2));
}

#endif

}  // namespace warpfrog
