#include <cmath>

// glibc has vector forms of these, in libmvec, but declares them only under -ffast-math.
#if defined(__x86_64__) && !defined(__clang__)
extern "C" {
__attribute__((simd("notinbranch"))) double exp(double) noexcept;
__attribute__((simd("notinbranch"))) double expm1(double) noexcept;
__attribute__((simd("notinbranch"))) double log(double) noexcept;
__attribute__((simd("notinbranch"))) double log1p(double) noexcept;
}
#endif

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

#include "diagnostics/batch/loo.hpp"
#include "diagnostics/systems/entry.hpp"
#include "diagnostics/systems/host_system.hpp"

namespace warpfrog::diagnostics {

void loo_on_host(const LooDraws& draws, std::size_t batch_size, std::span<ObservationLoo> observations) {
  tbb::enumerable_thread_specific<LooBatch<HostSystem>> batches;
  tbb::parallel_for(Index{0}, observations.size(), batch_size, [&](Index first) {
    cross_validate(batches.local(), draws.slice(first, batch_size), &observations[first]);
  });
}

}  // namespace warpfrog::diagnostics
