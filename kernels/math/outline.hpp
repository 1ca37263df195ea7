// CUDA's compiler inlines every function unless told not to. For series, integrals and rejection samplers,
// inlining gains nothing and multiplies the compile time.
#pragma once

#include "kernels/portable.hpp"

#ifdef __CUDACC__
#define WF_OUTLINE WF_TARGET inline __noinline__
#else
#define WF_OUTLINE inline
#endif
