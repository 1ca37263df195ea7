// A stand-in for NVRTC, whose "image" is the source after one line that says what was asked for. It claims
// the release of the file libnvrtc-builtins.so.MAJOR.MINOR beside it, so a copy of it can stand for any.
#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <string>
#include <vector>

#include "bench/stand_in/stand_in.hpp"

namespace {

constexpr int success = 0, invalid_option = 5;

struct Program {
  std::string source;
  std::string cubin;
  std::string ptx;
};

// As 12040 for 12.4.
int own_version() {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&own_version), &own);
  int major = 0, minor = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(std::filesystem::path(own.dli_fname).parent_path())) {
    if (std::sscanf(file.path().filename().c_str(), "libnvrtc-builtins.so.%d.%d", &major, &minor) == 2) break;
  }
  return 1000 * major + 10 * minor;
}

std::vector<int> architectures() {
  std::vector<int> known = {75, 80, 86, 87, 89, 90};
  if (own_version() < 13000) known.insert(known.begin(), {50, 60, 61, 70});
  if (own_version() >= 12080) known.insert(known.end(), {100, 120});
  return known;
}

int give_size(const std::string& text, std::size_t* size) {
  *size = text.empty() ? 0 : text.size() + 1;
  return success;
}

int give(const std::string& text, char* out) {
  if (!text.empty()) std::memcpy(out, text.c_str(), text.size() + 1);
  return success;
}

}  // namespace

STAND_IN_EXPORT int nvrtcVersion(int* major, int* minor) {
  *major = own_version() / 1000;
  *minor = own_version() % 1000 / 10;
  return success;
}

STAND_IN_EXPORT const char* nvrtcGetErrorString(int) { return "NVRTC_ERROR_INVALID_OPTION"; }

STAND_IN_EXPORT int nvrtcGetNumSupportedArchs(int* count) {
  *count = static_cast<int>(architectures().size());
  return success;
}

STAND_IN_EXPORT int nvrtcGetSupportedArchs(int* out) {
  std::ranges::copy(architectures(), out);
  return success;
}

STAND_IN_EXPORT int nvrtcCreateProgram(void** program, const char* source, const char*, int,
                                       const char* const*, const char* const*) {
  *program = new Program{source};
  return success;
}

STAND_IN_EXPORT int nvrtcDestroyProgram(void** program) {
  delete static_cast<Program*>(*program);
  return success;
}

STAND_IN_EXPORT int nvrtcCompileProgram(void* handle, int count, const char* const* options) {
  char kind[8] = {};
  int target = 0;
  for (int i = 0; i < count; ++i) {
    if (options[i] == std::string_view("--no-cache") && own_version() < 12090) return invalid_option;
    std::sscanf(options[i], "--gpu-architecture=%7[a-z]_%d", kind, &target);
  }
  if (std::ranges::count(architectures(), target) == 0) return invalid_option;
  Program& program = *static_cast<Program*>(handle);
  (kind == std::string_view("sm") ? program.cubin : program.ptx) =
      "// " + std::string(kind) + "_" + std::to_string(target) + " by " + std::to_string(own_version()) +
      "\n" + program.source;
  return success;
}

STAND_IN_EXPORT int nvrtcGetProgramLogSize(void*, std::size_t* size) { return give_size("", size); }
STAND_IN_EXPORT int nvrtcGetProgramLog(void*, char*) { return success; }
STAND_IN_EXPORT int nvrtcGetCUBINSize(void* program, std::size_t* size) {
  return give_size(static_cast<Program*>(program)->cubin, size);
}
STAND_IN_EXPORT int nvrtcGetCUBIN(void* program, char* out) {
  return give(static_cast<Program*>(program)->cubin, out);
}
STAND_IN_EXPORT int nvrtcGetPTXSize(void* program, std::size_t* size) {
  return give_size(static_cast<Program*>(program)->ptx, size);
}
STAND_IN_EXPORT int nvrtcGetPTX(void* program, char* out) {
  return give(static_cast<Program*>(program)->ptx, out);
}
