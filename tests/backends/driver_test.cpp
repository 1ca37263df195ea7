// Compares the project's own declarations of NVIDIA's libraries with NVIDIA's headers, where those are
// installed.
#include <gtest/gtest.h>

#include <type_traits>

#include "host/backends/cuda/cublas_api.hpp"
#include "host/backends/cuda/driver_api.hpp"
#include "host/toolchain/nvrtc_api.hpp"

#if __has_include(<cuda.h>) && __has_include(<nvrtc.h>)
#include <cuda.h>
#include <nvrtc.h>
#define WF_HAS_CUDA_HEADERS
#endif
#if __has_include(<cublas_v2.h>)
#include <cublas_v2.h>
#endif

namespace warpfrog {
namespace {

#ifdef WF_HAS_CUDA_HEADERS

template <class T>
using IntForEnum = std::conditional_t<std::is_enum_v<T> && sizeof(T) == sizeof(int), int, T>;

template <class Result, class... Arguments>
auto with_int_enums(Result (*)(Arguments...)) -> IntForEnum<Result> (*)(IntForEnum<Arguments>...);

// cuda.h turns a name into that of its current version, so this also shows that the right one is loaded.
#define EXPECT_DECLARED(Api, name) \
  EXPECT_TRUE((std::is_same_v<decltype(Api::name), decltype(with_int_enums(&::name))>))

TEST(Declarations, MatchTheDriversHeader) {
  EXPECT_DECLARED(DriverApi, cuGetErrorString);
  EXPECT_DECLARED(DriverApi, cuInit);
  EXPECT_DECLARED(DriverApi, cuDriverGetVersion);
  EXPECT_DECLARED(DriverApi, cuDeviceGetCount);
  EXPECT_DECLARED(DriverApi, cuDeviceGet);
  EXPECT_DECLARED(DriverApi, cuDeviceGetName);
  EXPECT_DECLARED(DriverApi, cuDeviceGetUuid_v2);
  EXPECT_DECLARED(DriverApi, cuDeviceTotalMem);
  EXPECT_DECLARED(DriverApi, cuDeviceGetAttribute);
  EXPECT_DECLARED(DriverApi, cuDevicePrimaryCtxRetain);
  EXPECT_DECLARED(DriverApi, cuCtxSetCurrent);
  EXPECT_DECLARED(DriverApi, cuStreamSynchronize);
  EXPECT_DECLARED(DriverApi, cuMemGetInfo);
  EXPECT_DECLARED(DriverApi, cuMemAlloc);
  EXPECT_DECLARED(DriverApi, cuMemFree);
  EXPECT_DECLARED(DriverApi, cuMemcpyHtoD);
  EXPECT_DECLARED(DriverApi, cuMemcpyDtoH);
  EXPECT_DECLARED(DriverApi, cuMemcpyDtoHAsync);
  EXPECT_DECLARED(DriverApi, cuMemAllocHost);
  EXPECT_DECLARED(DriverApi, cuMemFreeHost);
  EXPECT_DECLARED(DriverApi, cuModuleLoadData);
  EXPECT_DECLARED(DriverApi, cuModuleUnload);
  EXPECT_DECLARED(DriverApi, cuModuleGetFunction);
  EXPECT_DECLARED(DriverApi, cuFuncGetAttribute);
  EXPECT_DECLARED(DriverApi, cuFuncSetAttribute);
  EXPECT_DECLARED(DriverApi, cuLaunchKernel);
  EXPECT_DECLARED(DriverApi, cuStreamCreate);
  EXPECT_DECLARED(DriverApi, cuStreamDestroy);
  EXPECT_DECLARED(DriverApi, cuStreamBeginCapture);
  EXPECT_DECLARED(DriverApi, cuStreamEndCapture);
  EXPECT_DECLARED(DriverApi, cuGraphInstantiate);
  EXPECT_DECLARED(DriverApi, cuGraphLaunch);
  EXPECT_DECLARED(DriverApi, cuGraphDestroy);
  EXPECT_DECLARED(DriverApi, cuGraphExecDestroy);

  EXPECT_EQ(DriverApi::out_of_memory, CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(DriverApi::stub_library, CUDA_ERROR_STUB_LIBRARY);
  EXPECT_EQ(DriverApi::no_device, CUDA_ERROR_NO_DEVICE);
  EXPECT_EQ(sizeof(CUuuid), 16);
  EXPECT_EQ(DriverApi::stream_non_blocking, CU_STREAM_NON_BLOCKING);
  EXPECT_EQ(DriverApi::capture_thread_local, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  EXPECT_EQ(DriverApi::clock_khz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
  EXPECT_EQ(DriverApi::memory_clock_khz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
  EXPECT_EQ(DriverApi::memory_bus_bits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
  EXPECT_EQ(DriverApi::l2_cache_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  EXPECT_EQ(DriverApi::multiprocessor_count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  EXPECT_EQ(DriverApi::capability_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  EXPECT_EQ(DriverApi::capability_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  EXPECT_EQ(DriverApi::single_to_double_ratio, CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO);
  EXPECT_EQ(DriverApi::max_shared_bytes_per_block, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  EXPECT_EQ(DriverApi::threads_per_multiprocessor, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  EXPECT_EQ(DriverApi::function_local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  EXPECT_EQ(DriverApi::function_max_dynamic_shared_bytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
}

TEST(Declarations, MatchNvrtcsHeader) {
  EXPECT_DECLARED(NvrtcApi, nvrtcVersion);
  EXPECT_DECLARED(NvrtcApi, nvrtcGetErrorString);
  EXPECT_DECLARED(NvrtcApi, nvrtcGetNumSupportedArchs);
  EXPECT_DECLARED(NvrtcApi, nvrtcGetSupportedArchs);
  EXPECT_DECLARED(NvrtcApi, nvrtcCreateProgram);
  EXPECT_DECLARED(NvrtcApi, nvrtcDestroyProgram);
  EXPECT_DECLARED(NvrtcApi, nvrtcCompileProgram);
  EXPECT_DECLARED(NvrtcApi, nvrtcGetProgramLogSize);
  EXPECT_DECLARED(NvrtcApi, nvrtcGetProgramLog);
  EXPECT_DECLARED(NvrtcApi, nvrtcGetCUBINSize);
  EXPECT_DECLARED(NvrtcApi, nvrtcGetCUBIN);
  EXPECT_DECLARED(NvrtcApi, nvrtcGetPTXSize);
  EXPECT_DECLARED(NvrtcApi, nvrtcGetPTX);
}

#if __has_include(<cublas_v2.h>)
TEST(Declarations, MatchCublasHeader) {
  EXPECT_DECLARED(CublasApi, cublasGetStatusString);
  EXPECT_DECLARED(CublasApi, cublasCreate);
  EXPECT_DECLARED(CublasApi, cublasDestroy);
  EXPECT_DECLARED(CublasApi, cublasSetStream);
  EXPECT_DECLARED(CublasApi, cublasSetWorkspace);
  EXPECT_DECLARED(CublasApi, cublasDgemm);
  EXPECT_DECLARED(CublasApi, cublasSgemm);
  EXPECT_EQ(CublasApi::as_stored, CUBLAS_OP_N);
  EXPECT_EQ(CublasApi::transposed, CUBLAS_OP_T);
}
#endif

#endif

}  // namespace
}  // namespace warpfrog
