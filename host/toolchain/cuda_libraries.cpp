#include "host/toolchain/cuda_libraries.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <set>
#include <sstream>
#include <stdexcept>

namespace warpfrog {
namespace {

namespace fs = std::filesystem;
using Folders = std::vector<fs::path>;

// Reads an environment variable that lists folders as PATH does.
Folders folders_in(const char* variable) {
  const char* text = std::getenv(variable);
  std::istringstream list(text ? text : "");
  Folders folders;
  for (std::string folder; std::getline(list, folder, ':');) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  return folders;
}

// The folders come in reverse order of their names, which puts CUDA 13 before 12.
Folders subfolders(const fs::path& parent, std::string_view prefix) {
  Folders found;
  std::error_code error;
  for (fs::directory_iterator next(parent, error), end; !error && next != end; next.increment(error)) {
    if (next->path().filename().string().starts_with(prefix)) found.push_back(next->path());
  }
  std::ranges::sort(found, std::greater());
  return found;
}

// NVIDIA's wheels for CUDA 13 share one folder, and those for CUDA 12 have one each.
void add_wheels(const fs::path& packages, Folders& folders) {
  for (const char* wheel : {"cu13", "cuda_nvrtc", "cublas"})
    folders.push_back(packages / "nvidia" / wheel / "lib");
}

// `prefix` is a virtual environment, a conda environment, ~/.local or /usr/local.
void add_environment(const fs::path& prefix, Folders& folders) {
  for (const fs::path& python : subfolders(prefix / "lib", "python3")) {
    for (const char* packages : {"site-packages", "dist-packages"}) add_wheels(python / packages, folders);
  }
  folders.push_back(prefix / "lib");
}

fs::path two_levels_above(const fs::path& file) {
  std::error_code error;
  return fs::canonical(file, error).parent_path().parent_path();
}

// An empty path stands for the loader's own search.
Folders search_path() {
  if (Folders listed = folders_in("WARPFROG_CUDA_PATH"); !listed.empty()) return listed;
  Folders folders;
  for (const fs::path& home : folders_in("CUDA_HOME"))
    folders.insert(folders.end(), {home / "lib64", home / "lib"});
  // The Python module is PACKAGES/warpfrog/_core.so, and the command or the interpreter is PREFIX/bin/NAME.
  if (Dl_info own{};
      dladdr(reinterpret_cast<void*>(&search_path), &own) != 0 && fs::path(own.dli_fname).is_absolute()) {
    if (const fs::path packages = two_levels_above(own.dli_fname); !packages.empty())
      add_wheels(packages, folders);
  }
  if (const fs::path prefix = two_levels_above("/proc/self/exe"); !prefix.empty())
    add_environment(prefix, folders);
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    for (const fs::path& prefix : folders_in(variable)) add_environment(prefix, folders);
  }
  folders.insert(folders.end(), {"", "/usr/local/cuda/lib64"});
  for (const fs::path& toolkit : subfolders("/usr/local", "cuda-")) folders.push_back(toolkit / "lib64");
  return folders;
}

}  // namespace

std::vector<std::string> in_cuda_toolkit(const std::vector<std::string>& names) {
  std::vector<std::string> found;
  std::set<fs::path> seen;
  for (const fs::path& folder : search_path()) {
    for (const std::string& name : names) {
      std::error_code absent;
      const fs::path file = folder.empty() ? fs::path(name) : fs::canonical(folder / name, absent);
      if (!absent && seen.insert(file).second) found.push_back(folder / name);
    }
  }
  return found;
}

SharedLibrary open_cublas(int major_version) {
  const std::string name = fmt::format("libcublas.so.{}", major_version);
  std::string fault = name + " was not found";
  for (const fs::path file : in_cuda_toolkit({name})) {
    try {
      // cuBLAS needs the cuBLASLt of its own release, and LD_LIBRARY_PATH could lead the loader to another.
      const fs::path companion = file.parent_path() / fmt::format("libcublasLt.so.{}", major_version);
      if (file.has_parent_path() && fs::exists(companion)) SharedLibrary({companion});
      return SharedLibrary({file});
    } catch (const std::runtime_error& error) {
      if (file.has_parent_path()) fault = error.what();
    }
  }
  throw std::runtime_error(
      fmt::format("cannot load cuBLAS ({}). {}", fault, how_to_install_cuda(major_version)));
}

std::string how_to_install_cuda(int major_version) {
  return fmt::format("Run `pip install \"warpfrog[cuda{0}]\"`, or set CUDA_HOME to a CUDA Toolkit {0}",
                     major_version);
}

}  // namespace warpfrog
