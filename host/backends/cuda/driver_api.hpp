// The part of the CUDA driver that warpfrog calls, declared here so that it builds without the CUDA
// Toolkit. A test compares these declarations with cuda.h.
#pragma once

#include <cstddef>
#include <string_view>

#include "host/toolchain/shared_library.hpp"

struct CUctx_st;
struct CUmod_st;
struct CUfunc_st;
struct CUstream_st;
struct CUgraph_st;
struct CUgraphExec_st;
struct CUuuid_st;

namespace warpfrog {

struct DriverApi {
  using Address = unsigned long long;

  static constexpr int out_of_memory = 2;
  static constexpr int stub_library = 34;
  static constexpr int no_device = 100;

  static constexpr int clock_khz = 13;
  static constexpr int memory_clock_khz = 36;
  static constexpr int memory_bus_bits = 37;
  static constexpr int l2_cache_bytes = 38;
  static constexpr int multiprocessor_count = 16;
  static constexpr int threads_per_multiprocessor = 39;
  static constexpr int capability_major = 75;
  static constexpr int capability_minor = 76;
  static constexpr int single_to_double_ratio = 87;
  static constexpr int max_shared_bytes_per_block = 97;

  static constexpr int function_local_bytes = 3;
  static constexpr int function_max_dynamic_shared_bytes = 8;

  static constexpr unsigned stream_non_blocking = 1;
  static constexpr int capture_thread_local = 1;

  // Loads the driver and starts it. Throws NoGpu.
  static DriverApi start();

  // Throws a std::runtime_error unless the result is success.
  void check(int result, std::string_view action) const;

  int device_at(int ordinal) const;
  int attribute(int device, int which) const;

  SharedLibrary library;
  int (*cuGetErrorString)(int, const char**) = library["cuGetErrorString"];
  int (*cuInit)(unsigned) = library["cuInit"];
  int (*cuDriverGetVersion)(int*) = library["cuDriverGetVersion"];
  int (*cuDeviceGetCount)(int*) = library["cuDeviceGetCount"];
  int (*cuDeviceGet)(int*, int) = library["cuDeviceGet"];
  int (*cuDeviceGetName)(char*, int, int) = library["cuDeviceGetName"];
  int (*cuDeviceGetUuid_v2)(CUuuid_st*, int) = library["cuDeviceGetUuid_v2"];
  int (*cuDeviceTotalMem_v2)(size_t*, int) = library["cuDeviceTotalMem_v2"];
  int (*cuDeviceGetAttribute)(int*, int, int) = library["cuDeviceGetAttribute"];
  int (*cuDevicePrimaryCtxRetain)(CUctx_st**, int) = library["cuDevicePrimaryCtxRetain"];
  int (*cuCtxSetCurrent)(CUctx_st*) = library["cuCtxSetCurrent"];
  int (*cuMemGetInfo_v2)(size_t*, size_t*) = library["cuMemGetInfo_v2"];
  int (*cuMemAlloc_v2)(Address*, size_t) = library["cuMemAlloc_v2"];
  int (*cuMemFree_v2)(Address) = library["cuMemFree_v2"];
  int (*cuMemcpyHtoD_v2)(Address, const void*, size_t) = library["cuMemcpyHtoD_v2"];
  int (*cuMemcpyDtoH_v2)(void*, Address, size_t) = library["cuMemcpyDtoH_v2"];
  int (*cuMemcpyDtoHAsync_v2)(void*, Address, size_t, CUstream_st*) = library["cuMemcpyDtoHAsync_v2"];
  int (*cuMemAllocHost_v2)(void**, size_t) = library["cuMemAllocHost_v2"];
  int (*cuMemFreeHost)(void*) = library["cuMemFreeHost"];
  int (*cuModuleLoadData)(CUmod_st**, const void*) = library["cuModuleLoadData"];
  int (*cuModuleUnload)(CUmod_st*) = library["cuModuleUnload"];
  int (*cuModuleGetFunction)(CUfunc_st**, CUmod_st*, const char*) = library["cuModuleGetFunction"];
  int (*cuFuncGetAttribute)(int*, int, CUfunc_st*) = library["cuFuncGetAttribute"];
  int (*cuFuncSetAttribute)(CUfunc_st*, int, int) = library["cuFuncSetAttribute"];
  int (*cuLaunchKernel)(CUfunc_st*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                        CUstream_st*, void**, void**) = library["cuLaunchKernel"];
  int (*cuStreamCreate)(CUstream_st**, unsigned) = library["cuStreamCreate"];
  int (*cuStreamSynchronize)(CUstream_st*) = library["cuStreamSynchronize"];
  int (*cuStreamDestroy_v2)(CUstream_st*) = library["cuStreamDestroy_v2"];
  int (*cuStreamBeginCapture_v2)(CUstream_st*, int) = library["cuStreamBeginCapture_v2"];
  int (*cuStreamEndCapture)(CUstream_st*, CUgraph_st**) = library["cuStreamEndCapture"];
  int (*cuGraphInstantiateWithFlags)(CUgraphExec_st**, CUgraph_st*,
                                     unsigned long long) = library["cuGraphInstantiateWithFlags"];
  int (*cuGraphLaunch)(CUgraphExec_st*, CUstream_st*) = library["cuGraphLaunch"];
  int (*cuGraphDestroy)(CUgraph_st*) = library["cuGraphDestroy"];
  int (*cuGraphExecDestroy)(CUgraphExec_st*) = library["cuGraphExecDestroy"];
};

}  // namespace warpfrog
