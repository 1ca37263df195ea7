// CUDA's compiler inlines every function and unrolls every loop of known length. For series, integrals and
// rejection samplers that gains nothing and multiplies its time.
#pragma once

#include "kernels/portable.hpp"

#ifdef __CUDACC__
#define WF_OUTLINE WF_TARGET inline __noinline__
#define WF_KEEP_LOOP _Pragma("unroll 1")
#else
#define WF_OUTLINE inline
#define WF_KEEP_LOOP
#endif
