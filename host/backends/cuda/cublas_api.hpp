// The part of cuBLAS that warpfrog calls. A test compares these declarations with cublas_api.h.
#pragma once

#include <cstddef>

#include "host/toolchain/shared_library.hpp"

struct cublasContext;
struct CUstream_st;

namespace warpfrog {

struct CublasApi {
  static constexpr int as_stored = 0;
  static constexpr int transposed = 1;

  SharedLibrary library;
  const char* (*cublasGetStatusString)(int) = library["cublasGetStatusString"];
  int (*cublasCreate_v2)(cublasContext**) = library["cublasCreate_v2"];
  int (*cublasDestroy_v2)(cublasContext*) = library["cublasDestroy_v2"];
  int (*cublasSetStream_v2)(cublasContext*, CUstream_st*) = library["cublasSetStream_v2"];
  int (*cublasSetWorkspace_v2)(cublasContext*, void*, size_t) = library["cublasSetWorkspace_v2"];
  int (*cublasDgemm_v2)(cublasContext*, int, int, int, int, int, const double*, const double*, int,
                        const double*, int, const double*, double*, int) = library["cublasDgemm_v2"];
  int (*cublasSgemm_v2)(cublasContext*, int, int, int, int, int, const float*, const float*, int,
                        const float*, int, const float*, float*, int) = library["cublasSgemm_v2"];
};

}  // namespace warpfrog
