// Finds NVIDIA's libraries, which a toolkit, pip or conda may have installed.
#pragma once

#include <compare>
#include <string>
#include <vector>

#include "host/toolchain/shared_library.hpp"

namespace warpfrog {

struct CudaVersion {
  int major = 0;
  int minor = 0;

  // Converts the driver's form of a version, in which 12.2 is 12020.
  static CudaVersion from_number(int number) { return {number / 1000, number % 1000 / 10}; }

  std::string text() const { return std::to_string(major) + "." + std::to_string(minor); }
  auto operator<=>(const CudaVersion&) const = default;
};

// The files that have one of these names, best first. A bare name stands for the loader's own search.
//
// If WARPFROG_CUDA_PATH lists folders, only those are searched. Otherwise the order is $CUDA_HOME, the Python
// or conda environment that holds warpfrog, the active one, the loader's path, and /usr/local/cuda*.
std::vector<std::string> in_cuda_toolkit(const std::vector<std::string>& names);

// `major_version` is 12 or 13. Throws a std::runtime_error that says what to install.
SharedLibrary open_cublas(int major_version);

// The sentence that tells the user how to get NVRTC and cuBLAS of that release.
std::string how_to_install_cuda(int major_version);

}  // namespace warpfrog
