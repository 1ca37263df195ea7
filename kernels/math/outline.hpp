// CUDA's compiler inlines every function. For series, integrals and rejection samplers that gains nothing and
// multiplies its time.
#pragma once

#include "kernels/portable.hpp"

#ifdef __CUDACC__
#define WF_OUTLINE WF_TARGET inline __noinline__
#else
#define WF_OUTLINE inline
#endif
