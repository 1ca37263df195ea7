// Checks the layer over the CUDA driver without a GPU: against NVIDIA's headers, and against a fake driver.
#include "host/backends/cuda/driver.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <thread>
#include <type_traits>

#include "host/backends/choose.hpp"
#include "host/backends/cuda/cublas_api.hpp"
#include "host/backends/cuda/driver_api.hpp"
#include "host/support/files.hpp"
#include "host/toolchain/nvrtc_api.hpp"
#include "tests/toolchain/skip.hpp"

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
  EXPECT_EQ(DriverApi::stream_non_blocking, CU_STREAM_NON_BLOCKING);
  EXPECT_EQ(DriverApi::capture_thread_local, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  EXPECT_EQ(DriverApi::clock_khz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
  EXPECT_EQ(DriverApi::memory_clock_khz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
  EXPECT_EQ(DriverApi::memory_bus_bits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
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
}

#if __has_include(<cublas_v2.h>)
TEST(Declarations, MatchCublasHeader) {
  EXPECT_DECLARED(CublasApi, cublasGetStatusString);
  EXPECT_DECLARED(CublasApi, cublasCreate);
  EXPECT_DECLARED(CublasApi, cublasDestroy);
  EXPECT_DECLARED(CublasApi, cublasSetStream);
  EXPECT_DECLARED(CublasApi, cublasSetWorkspace);
  EXPECT_DECLARED(CublasApi, cublasDgemm);
  EXPECT_EQ(CublasApi::as_stored, CUBLAS_OP_N);
  EXPECT_EQ(CublasApi::transposed, CUBLAS_OP_T);
}
#endif

#endif

// Enough of a driver to open two H100s, copy, and launch a kernel that records its launch in its argument.
// Memory remembers its context, and a copy in another one fails.
// It is a cuBLAS too, whose product is the one thing that a graph can hold.
const std::string fake_driver = R"(
// Its pointers have no types, which UBSan would report at every call.
#pragma clang attribute push(__attribute__((no_sanitize("function"))), apply_to = function)
thread_local void* current;
int contexts[2];
int shared_limit = 48 << 10;
extern "C" {
void* malloc(unsigned long);
void free(void*);
int cuGetErrorString(int, const char** text) { *text = "no CUDA-capable device is detected"; return 0; }
int cuInit(unsigned) { return INIT_RESULT; }
int cuDriverGetVersion(int* version) { *version = VERSION; return 0; }
int cuDeviceGetCount(int* count) { *count = 2; return 0; }
int cuDeviceGet(int* device, int ordinal) { *device = 10 + ordinal; return ordinal < 2 ? 0 : 101; }
int cuDeviceGetName(char* name, int, int device) { __builtin_strcpy(name, device == 10 ? "Fake" : "Sham"); return 0; }
int cuDeviceGetAttribute(int* value, int which, int) {
  *value = which == 13 ? 1980000 : which == 16 ? 132 : which == 75 ? 9 : which == 87 ? 2 : which == 97 ? 232448 : 0;
  if (which == 39) *value = 2048;
  return 0;
}
int cuDevicePrimaryCtxRetain(void** context, int device) { *context = &contexts[device - 10]; return 0; }
int cuCtxSetCurrent(void* context) { current = context; return 0; }
int cuStreamSynchronize(void*) { return current ? 0 : 201; }
int cuMemGetInfo_v2(unsigned long* left, unsigned long*) { *left = 1 << 20; return current ? 0 : 201; }
int cuMemAlloc_v2(void** memory, unsigned long bytes) {
  if (bytes > 64 << 20) return 2;
  void** block = (void**)malloc(bytes + 8);
  *block = current, *memory = block + 1;
  return current ? 0 : 201;
}
int cuMemFree_v2(void** memory) { free(memory - 1); return 0; }
int cuMemcpyHtoD_v2(void** to, void* from, unsigned long bytes) { __builtin_memcpy(to, from, bytes); return to[-1] != current; }
int cuMemcpyDtoH_v2(void* to, void** from, unsigned long bytes) { __builtin_memcpy(to, from, bytes); return from[-1] != current; }
int cuModuleLoadData(void**, const char* image) { return image[1] == 'E' ? 0 : 200; }
int cuModuleUnload(void*) { return 0; }
int cuModuleGetFunction(void**, void*, const char*) { return 0; }
int cuFuncGetAttribute(int* bytes, int, void*) { *bytes = STACK_BYTES; return 0; }
int cuFuncSetAttribute(void*, int, int bytes) { shared_limit = bytes; return 0; }
int cuLaunchKernel(void*, int x, int y, int z, int i, int j, int k, int shared, void*, int*** arguments, void*) {
  int* record = *arguments[0];
  record[0] += x * y * z, record[1] += i * j * k, record[2] += shared;
  return shared <= shared_limit ? 0 : 1;
}

struct Product { int transposed, m, n, k; double alpha; const double* a; int lda; const double* b; int ldb; double beta; double* c; int ldc; } product;
bool is_capturing, has_workspace;
void* cublas_stream;
int cuMemcpyDtoHAsync_v2(void* to, void* from, unsigned long bytes, void*) { __builtin_memcpy(to, from, bytes); return 0; }
int cuMemAllocHost_v2(void** memory, unsigned long bytes) { *memory = __builtin_malloc(bytes); return 0; }
int cuMemFreeHost(void* memory) { __builtin_free(memory); return 0; }
int cuStreamCreate(void** stream, unsigned) { *stream = &product; return current ? 0 : 201; }
int cuStreamDestroy_v2(void*) { return 0; }
int cuStreamBeginCapture_v2(void* stream, int) { is_capturing = stream == cublas_stream; return 0; }
int cuStreamEndCapture(void*, void** graph) { is_capturing = false; *graph = &product; return 0; }
int cuGraphInstantiateWithFlags(void** executable, void* graph, unsigned long long) { *executable = graph; return 0; }
int cuGraphDestroy(void*) { return 0; }
int cuGraphExecDestroy(void*) { return 0; }
int cuGraphLaunch(const Product* graph, void*) {
  const auto& [transposed, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc] = *graph;
  for (int j = 0; j < n; ++j) for (int i = 0; i < m; ++i) {
    c[i + j * ldc] *= beta;
    for (int l = 0; l < k; ++l) c[i + j * ldc] += alpha * a[transposed ? l + i * lda : i + l * lda] * b[l + j * ldb];
  }
  return 0;
}
const char* cublasGetStatusString(int) { return "invalid value"; }
int cublasCreate_v2(void** handle) { *handle = &product; return 0; }
int cublasDestroy_v2(void*) { return 0; }
int cublasSetStream_v2(void*, void* stream) { cublas_stream = stream; has_workspace = false; return 0; }
int cublasSetWorkspace_v2(void*, void*, unsigned long) { has_workspace = true; return 0; }
int cublasDgemm_v2(void*, int transposed, int b_transposed, int m, int n, int k, const double* alpha, const double* a, int lda,
                   const double* b, int ldb, const double* beta, double* c, int ldc) {
  if (b_transposed || !has_workspace || lda < (transposed ? k : m) || ldb < k || ldc < m) return 7;
  product = {transposed, m, n, k, *alpha, a, lda, b, ldb, *beta, c, ldc};
  return is_capturing ? 0 : cuGraphLaunch(&product, nullptr);
}
}
#pragma clang attribute pop
)";

// A driver is loaded by its path, and a compiled kernel has none.
std::string fake_library(int init_result, int version, int stack_bytes = 0,
                         std::string_view soname = "fake") {
  static const ScratchFolder folder(std::filesystem::temp_directory_path());
  std::string path = folder.path() / fmt::format("{}_{}_{}.so", init_result, version, stack_bytes);
  if (std::filesystem::exists(path)) return path;
  write_bytes(path + ".cpp", fake_driver);
  const std::string command = fmt::format(
      "${{CXX:-c++}} -std=c++20 -w -shared -fPIC -DINIT_RESULT={0} -DVERSION={1} -DSTACK_BYTES={3} "
      "-Wl,-soname,{4} '{2}.cpp' -o '{2}'",
      init_result, version, path, stack_bytes, soname);
  EXPECT_EQ(std::system(command.c_str()), 0);
  return path;
}

std::shared_ptr<Gpu> open_fake(int init_result, int version, int ordinal = 0) {
  return open_cuda_device(ordinal, fake_library(init_result, version));
}

using Driver = NeedsHostCompiler;

template <class Open>
void expect_no_gpu(Open open, const std::string& reason) {
  try {
    open();
    ADD_FAILURE() << "a device opened";
  } catch (const NoGpu& error) {
    EXPECT_NE(std::string(error.what()).find(reason), std::string::npos) << error.what();
  }
}

TEST_F(Driver, SaysWhenThereIsNoDriverOrNoCard) {
  expect_no_gpu([] { open_cuda_device(0, "libabsent.so.1"); }, "driver is not installed");
  expect_no_gpu([] { open_fake(100, 13000); }, "no CUDA-capable device");
}

TEST_F(Driver, SaysWhenItIsOlderThanNvrtc) {
  SKIP_FOR(why_no_nvrtc(90));
  expect_no_gpu([] { open_fake(0, 11080); }, "runs CUDA 11 at most");
}

TEST_F(Driver, DescribesTheCardAndLaunchesFromAnyThread) {
  SKIP_FOR(why_no_nvrtc(90));
  const auto device = open_fake(0, 13000);
  EXPECT_EQ(device->card().architecture, 90);
  EXPECT_EQ(device->card().double_lanes, 64);
  EXPECT_THROW(DeviceArray<int>(*device, 1 << 30), std::runtime_error);
  std::thread([&] {
    const DeviceArray<int> record(*device, std::vector{1, 1, 1});
    device->compile("__global__ void empty() {}")->launch("empty", {7, 64, 100000}, record.data());
    EXPECT_EQ(record.to_host(), (std::vector{8, 65, 100001}));
  }).join();
}

TEST_F(Driver, KeepsTheContextsOfTwoCardsApart) {
  EXPECT_EQ(cuda_device_names(fake_library(0, 13000)), (std::vector<std::string>{"Fake", "Sham"}));
  SKIP_FOR(why_no_nvrtc(90));
  const auto first = open_fake(0, 13000), second = open_fake(0, 13000, 1);
  EXPECT_EQ(second->card().name, "Sham");
  const DeviceArray<int> one(*first, std::vector{1}), two(*second, std::vector{2});
  EXPECT_EQ(one.to_host(), std::vector{1});
  EXPECT_EQ(two.to_host(), std::vector{2});
  int number = 0;
  EXPECT_THROW(second->download(&number, one.data(), sizeof number), std::runtime_error);
}

// In a process of its own, where the fake is then the driver.
TEST_F(Driver, AutoTakesTheCpuWhereTheCardHasNoRoomForAKernel) {
  SKIP_FOR(why_no_nvrtc(90));
  const auto choose = [] {
    const SharedLibrary driver({fake_library(0, 13000, 400 << 10, driver_library)});
    Graph graph(1);
    const Graph::Scope scope(graph);
    graph.add_term(-Graph::input(0) * Graph::input(0));
    const Placement placement = choose_backend(graph, nuts_sampler(), "auto", 4096, {.transitions = 1e5});
    fmt::print(stderr, "{}: {}", placement.device, placement.advice);
    std::exit(0);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(choose(), ::testing::ExitedWithCode(0), "cpu: .*no room .* 400 KiB a thread come to 103.1 GiB");
}

TEST_F(Driver, RecordsAProductAndRepeatsIt) {
  SKIP_FOR(why_no_nvrtc(90));
  const ScratchFolder home(std::filesystem::temp_directory_path());
  std::filesystem::create_directory(home.path() / "lib64");
  std::filesystem::create_symlink(
      fake_library(0, 13000), home.path() / ("lib64/libcublas.so." + std::to_string(nvrtc_major_version())));
  const auto device = open_fake(0, 13000);
  const auto module = device->compile("__global__ void empty() {}");
  setenv("CUDA_HOME", home.path().c_str(), 1);
  const DeviceArray<double> matrix(*device, std::vector<double>{1, 2, 3, 4, 5, 6});
  const auto repeat = [&](bool is_transposed, bool adds) {
    // Two chains, each with an operand and then a result.
    const DeviceArray<double> slots(*device, std::vector<double>{1, 10, 100, 0, 0, 0, 2, 20, 200, 0, 0, 0});
    const DeviceStep step =
        MatrixProduct{matrix.data(), 3, 2, is_transposed, slots.data(), slots.data() + 3, 2, 6, adds};
    int looks = 0;
    module->repeat({&step, 1}, 3, [&] { return ++looks <= 3; });
    return slots.to_host();
  };
  EXPECT_EQ(repeat(false, true),
            (std::vector<double>{1, 10, 100, 410, 520, 630, 2, 20, 200, 820, 1040, 1260}));
  EXPECT_EQ(repeat(true, false), (std::vector<double>{1, 10, 100, 321, 654, 0, 2, 20, 200, 642, 1308, 0}));
  unsetenv("CUDA_HOME");
}

}  // namespace
}  // namespace warpfrog
