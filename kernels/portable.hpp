// These macros let one source compile under NVRTC, nvcc and a host compiler. Nothing in kernels/ includes a
// system header: NVRTC has none, and <cmath> alone would double the host compiler's time.
#pragma once

#if defined(__CUDACC_RTC__)
#define WF_TARGET __device__
#elif defined(__CUDACC__)
#define WF_TARGET __host__ __device__
#else
#define WF_TARGET
#endif

#ifdef __CUDACC__
#define WF_INLINE WF_TARGET __forceinline__
#else
#define WF_INLINE inline __attribute__((always_inline))
#endif

#ifdef __CUDA_ARCH__
#define WF_UNROLL _Pragma("unroll")
// NVRTC would unroll every loop four times, which doubles its own time and costs a quarter more registers.
#define WF_NO_UNROLL _Pragma("unroll 1")
#define WF_PRAGMA(text) _Pragma(#text)
#define WF_UNROLL_BY(count) WF_PRAGMA(unroll(count))
#elif defined(__CUDACC__)
#define WF_UNROLL
#define WF_NO_UNROLL
#define WF_UNROLL_BY(count)
#else
#define WF_UNROLL _Pragma("GCC unroll 16")
#define WF_NO_UNROLL
#define WF_UNROLL_BY(count)
#endif

#define WF_FUNCTION WF_TARGET inline

namespace warpfrog {

using u32 = unsigned int;
using u64 = unsigned long long;
using i64 = long long;

}  // namespace warpfrog
