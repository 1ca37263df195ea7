// Compiles kernel source at run time. Source may include any header of kernels/, all of which are
// embedded in the binary, and no other. Results are cached on disk. Every function is thread-safe, and
// reports a missing or failing compiler with std::runtime_error.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace warpfrog {

// Returns the doubles in this processor's widest vector: 8, 4 or 2. Kernels get it as WF_LANES.
int native_lanes();

// Loaded machine code. Its functions last as long as any copy of it.
class HostModule {
 public:
  // Loads a shared library from its bytes.
  explicit HostModule(std::string_view library);

  // An `extern "C"` function, as in `module.function<double(const double*)>("name")`.
  template <class Signature>
  Signature* function(const char* name) const {
    return reinterpret_cast<Signature*>(symbol(name));
  }

 private:
  void* symbol(const char* name) const;

  std::shared_ptr<void> library_;
};

// Uses $CXX, or else c++. The code may call libc, libm and libmvec, but not the C++ library.
HostModule compile_for_host(std::string_view source);

// Why `compile_for_host` cannot work here, or nothing if there is a compiler.
std::string why_no_host_compiler();

// The compiler's path, and the first line that it prints for --version.
std::string describe_host_compiler();

// `architecture` is the compute capability without its dot, as 90 for sm_90. It needs no GPU, and takes
// no account of the driver: a card's kernels come from its GpuCompiler.
std::string compile_to_cubin(std::string_view source, int architecture);

// Compiles as `compile_to_cubin` does, but never from the cache, and returns what ptxas says of each
// function's registers, stack and spills.
std::string assembler_report(std::string_view source, int architecture);

// Why `compile_to_cubin` cannot work here, or nothing if it can.
std::string why_no_nvrtc(int architecture);

}  // namespace warpfrog
