// The part of NVRTC that warpfrog calls, declared here so that it builds without the CUDA Toolkit.
// A test compares these declarations with nvrtc.h.
#pragma once

#include <cstddef>

#include "host/toolchain/shared_library.hpp"

struct _nvrtcProgram;  // NOLINT(bugprone-reserved-identifier)

namespace warpfrog {

struct NvrtcApi {
  using Program = _nvrtcProgram*;

  // Throws a std::runtime_error unless the result is success.
  void check(int result) const;

  SharedLibrary library;
  int (*nvrtcVersion)(int*, int*) = library["nvrtcVersion"];
  const char* (*nvrtcGetErrorString)(int) = library["nvrtcGetErrorString"];
  int (*nvrtcGetNumSupportedArchs)(int*) = library["nvrtcGetNumSupportedArchs"];
  int (*nvrtcGetSupportedArchs)(int*) = library["nvrtcGetSupportedArchs"];
  int (*nvrtcCreateProgram)(Program*, const char*, const char*, int, const char* const*,
                            const char* const*) = library["nvrtcCreateProgram"];
  int (*nvrtcDestroyProgram)(Program*) = library["nvrtcDestroyProgram"];
  int (*nvrtcCompileProgram)(Program, int, const char* const*) = library["nvrtcCompileProgram"];
  int (*nvrtcGetProgramLogSize)(Program, size_t*) = library["nvrtcGetProgramLogSize"];
  int (*nvrtcGetProgramLog)(Program, char*) = library["nvrtcGetProgramLog"];
  int (*nvrtcGetCUBINSize)(Program, size_t*) = library["nvrtcGetCUBINSize"];
  int (*nvrtcGetCUBIN)(Program, char*) = library["nvrtcGetCUBIN"];
  int (*nvrtcGetPTXSize)(Program, size_t*) = library["nvrtcGetPTXSize"];
  int (*nvrtcGetPTX)(Program, char*) = library["nvrtcGetPTX"];
};

}  // namespace warpfrog
