#include <fmt/core.h>

#include <stdexcept>

#include "host/toolchain/cache.hpp"
#include "host/toolchain/gpu_compiler.hpp"
#include "host/toolchain/toolchain.hpp"

namespace warpfrog {
namespace {

class Program {
 public:
  Program(const Nvrtc& nvrtc, const std::string& source, std::span<const Header> headers)
      : nvrtc_(nvrtc), api_(nvrtc.api) {
    std::vector<const char*> texts;
    std::vector<const char*> names;
    for (const Header& header : headers) {
      texts.push_back(header.text.data());
      names.push_back(header.name.data());
    }
    api_.check(api_.nvrtcCreateProgram(&program_, source.c_str(), "kernel.cu", static_cast<int>(names.size()),
                                       texts.data(), names.data()));
  }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() { api_.nvrtcDestroyProgram(&program_); }

  void compile(std::span<const std::string> flags) {
    std::vector<const char*> options;
    for (const std::string& flag : flags) options.push_back(flag.c_str());
    const int result = api_.nvrtcCompileProgram(program_, static_cast<int>(options.size()), options.data());
    if (result == 0) return;
    throw std::runtime_error(fmt::format("{} could not compile the kernel ({}):\n{:.4000}", nvrtc_.name(),
                                         api_.nvrtcGetErrorString(result), log()));
  }

  std::string cubin() { return fetch(api_.nvrtcGetCUBINSize, api_.nvrtcGetCUBIN); }
  std::string ptx() { return fetch(api_.nvrtcGetPTXSize, api_.nvrtcGetPTX); }

  std::string log() {
    std::string text = fetch(api_.nvrtcGetProgramLogSize, api_.nvrtcGetProgramLog);
    std::erase(text, '\0');
    return text;
  }

 private:
  std::string fetch(int (*get_size)(NvrtcApi::Program, size_t*), int (*get)(NvrtcApi::Program, char*)) {
    size_t size = 0;
    api_.check(get_size(program_, &size));
    std::string bytes(size, '\0');
    api_.check(get(program_, bytes.data()));
    return bytes;
  }

  const Nvrtc& nvrtc_;
  const NvrtcApi& api_;
  NvrtcApi::Program program_ = nullptr;
};

}  // namespace

void NvrtcApi::check(int result) const {
  if (result != 0) throw std::runtime_error(fmt::format("NVRTC: {}", nvrtcGetErrorString(result)));
}

std::string GpuCompiler::target() const {
  return fmt::format("{}_{}", makes_ptx_ ? "compute" : "sm", architecture_);
}

std::string GpuCompiler::describe() const {
  return fmt::format("{}, {} for {}", nvrtc_->name(), makes_ptx_ ? "PTX" : "machine code", target());
}

std::vector<std::string> GpuCompiler::flags() const {
  std::vector<std::string> flags = {"--std=c++20", "--device-as-default-execution-space",
                                    "--disable-warnings", "--gpu-architecture=" + target()};
  // NVRTC's own cache would hold a second copy, and a hit there leaves the assembler's report empty.
  if (nvrtc_->version >= CudaVersion{12, 9}) flags.emplace_back("--no-cache");
  return flags;
}

std::string GpuCompiler::compile(std::string_view source) const {
  const std::vector<Header> headers = included_headers(source);
  const std::vector<std::string> options = flags();
  // NVRTC does not report its patch release, so its folder tells apart two that have the same version.
  const std::string identity = nvrtc_->name() + " in " + nvrtc_->folder;
  return toolchain::cached({source, headers, options, identity, target()}, makes_ptx_ ? ".ptx" : ".cubin",
                           [&] {
                             Program program(*nvrtc_, std::string(source), headers);
                             program.compile(options);
                             return makes_ptx_ ? program.ptx() : program.cubin();
                           });
}

std::string GpuCompiler::assembler_report(std::string_view source) const {
  std::vector<std::string> options = flags();
  options.emplace_back("--ptxas-options=--verbose");
  Program program(*nvrtc_, std::string(source), included_headers(source));
  program.compile(options);
  return program.log();
}

std::string compile_to_cubin(std::string_view source, int architecture) {
  return GpuCompiler(architecture).compile(source);
}

std::string assembler_report(std::string_view source, int architecture) {
  return GpuCompiler(architecture).assembler_report(source);
}

std::string why_no_nvrtc(int architecture) {
  try {
    const GpuCompiler compiler(architecture);
    if (!compiler.makes_ptx()) return {};
    return fmt::format("{} has no machine code for sm_{}", compiler.nvrtc().name(), architecture);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

}  // namespace warpfrog
