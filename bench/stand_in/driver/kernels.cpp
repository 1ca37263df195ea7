// The driver's calls that load and launch kernels, on streams and in graphs.
#include <fmt/core.h>

#include <cstdio>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "bench/stand_in/driver/state.hpp"
#include "host/backends/emulated/scheduler.hpp"
#include "host/toolchain/toolchain.hpp"

namespace warpfrog::stand_in {
namespace {

struct Function {
  std::size_t argument_bytes = 0;
  std::function<void(const Grid&, const void*)> run;
  unsigned most_threads = 1024;
  unsigned shared_limit = 48 << 10;
};

struct Module {
  std::string source;
  int card;
  std::optional<HostModule> compiled;
  std::map<std::string, Function> functions;
};

// By NVIDIA's rules of compatibility, for the first line that the stand-in NVRTC writes.
int check_image(const char* image) {
  char kind[8] = {};
  int target = 0, version = 0;
  if (std::sscanf(image, "// %7[a-z]_%d by %d", kind, &target, &version) != 3) return invalid_image;
  if (target > architecture()) return no_binary_for_gpu;
  if (kind == std::string_view("compute"))
    return version <= driver_version() ? success : unsupported_ptx_version;
  if (version / 1000 > driver_version() / 1000) return invalid_image;
  return target / 10 == architecture() / 10 ? success : no_binary_for_gpu;
}

std::string miscompiled(std::string source) {
  constexpr std::string_view right = "math::exp(", wrong = "math::expm1(";
  for (std::size_t at = 0; (at = source.find(right, at)) != std::string::npos;)
    source.replace(at, right.size(), wrong);
  return source;
}

Function find_function(Module& module, const std::string& name) {
  for (const Answer* answer = Answer::first; answer && !emulates_all_kernels(); answer = answer->next) {
    if (answer->kernel == name && module.source.find(answer->mark) != std::string::npos)
      return {answer->argument_bytes, answer->run};
  }
  if (!module.compiled) module.compiled = compile_for_host(module.source);
  gpu::EmulatedKernel kernel{};
  module.compiled->function<void(gpu::EmulatedKernel*)>(name.c_str())(&kernel);
  const auto run = [kernel](const Grid& grid, const void* arguments) {
    const auto blocks = static_cast<int>(grid.blocks), threads = static_cast<int>(grid.threads);
    emulated::Scheduler(1).run(kernel, {blocks, threads, grid.shared_bytes}, arguments);
  };
  return {kernel.argument_bytes, run, static_cast<unsigned>(kernel.max_threads)};
}

template <class Work>
int attempt(Result failure, const Work& work) {
  try {
    return work();
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "stand-in: {}\n", error.what());
    return failure;
  }
}

}  // namespace

int enqueue(Stream* stream, Stream::Work kernel) {
  if (current_card < 0) return invalid_context;
  if (stream && stream->is_recording) {
    stream->recorded.push_back(std::move(kernel));
    return success;
  }
  const Call call(Call::launch);
  return attempt(launch_failed, kernel);
}

STAND_IN_EXPORT void stand_in_launch(const std::function<void()>& kernel) {
  const Call call(Call::launch);
  kernel();
}

STAND_IN_EXPORT int cuModuleLoadData(Module** module, const char* image) {
  const Call call(Call::other);
  if (current_card < 0) return invalid_context;
  if (const int result = check_image(image); result != success) return result;
  // Without its first line, the source shares its entry in the cache with the emulated device.
  const std::string source = std::strchr(image, '\n') + 1;
  *module = new Module{has_fault("exp") ? miscompiled(source) : source, current_card};
  return success;
}

STAND_IN_EXPORT int cuModuleUnload(const Module* module) {
  const Call call(Call::other);
  delete module;
  return success;
}

STAND_IN_EXPORT int cuModuleGetFunction(Function** function, Module* module, const char* name) {
  const Call call(Call::other);
  if (module->card != current_card) return invalid_context;
  if (module->source.find(name) == std::string::npos) return not_found;
  return attempt(invalid_image, [&] {
    if (!module->functions.contains(name)) module->functions.emplace(name, find_function(*module, name));
    *function = &module->functions.at(name);
    return success;
  });
}

// The only attribute that is read is the size of the stack.
STAND_IN_EXPORT int cuFuncGetAttribute(int* value, int, const Function*) {
  *value = has_fault("stack") ? 400 << 10 : 0;
  return success;
}

STAND_IN_EXPORT int cuFuncSetAttribute(Function* function, int attribute, int value) {
  constexpr int max_dynamic_shared_bytes = 8;
  if (attribute != max_dynamic_shared_bytes || value > most_shared_bytes) return invalid_value;
  function->shared_limit = value;
  return success;
}

STAND_IN_EXPORT int cuLaunchKernel(const Function* function, unsigned blocks, unsigned blocks_y,
                                   unsigned blocks_z, unsigned threads, unsigned threads_y,
                                   unsigned threads_z, unsigned shared_bytes, Stream* stream,
                                   void** parameters, void**) {
  if (blocks == 0 || threads == 0 || blocks_y * blocks_z * threads_y * threads_z != 1 ||
      threads > function->most_threads || shared_bytes > function->shared_limit) {
    return invalid_value;
  }
  const auto* first = static_cast<const std::byte*>(parameters[0]);
  return enqueue(stream, [=, arguments = std::vector(first, first + function->argument_bytes)] {
    function->run({blocks, threads, shared_bytes}, arguments.data());
    return success;
  });
}

STAND_IN_EXPORT int cuStreamCreate(Stream** stream, unsigned) {
  if (current_card < 0) return invalid_context;
  *stream = new Stream;
  return success;
}

STAND_IN_EXPORT int cuStreamDestroy_v2(const Stream* stream) {
  delete stream;
  return success;
}

STAND_IN_EXPORT int cuStreamSynchronize(const Stream* stream) {
  const Call call(Call::other);
  if (current_card < 0) return invalid_context;
  return stream && stream->is_recording ? invalid_value : success;
}

// A graph, ready to run or not, is a stream that holds what was recorded.
STAND_IN_EXPORT int cuStreamBeginCapture_v2(Stream* stream, int) {
  *stream = {.is_recording = true};
  return success;
}

STAND_IN_EXPORT int cuStreamEndCapture(Stream* stream, Stream** graph) {
  *graph = new Stream(std::exchange(*stream, {}));
  return success;
}

STAND_IN_EXPORT int cuGraphInstantiateWithFlags(Stream** executable, const Stream* graph,
                                                unsigned long long) {
  *executable = new Stream(*graph);
  return success;
}

STAND_IN_EXPORT int cuGraphLaunch(const Stream* graph, Stream* stream) {
  for (const Stream::Work& work : graph->recorded) {
    if (const int result = enqueue(stream, work); result != success) return result;
  }
  return success;
}

STAND_IN_EXPORT int cuGraphDestroy(const Stream* graph) { return cuStreamDestroy_v2(graph); }
STAND_IN_EXPORT int cuGraphExecDestroy(const Stream* graph) { return cuStreamDestroy_v2(graph); }

}  // namespace warpfrog::stand_in
