#include "host/backends/ranks/plugin.hpp"

#include <filesystem>
#include <stdexcept>

#include "host/toolchain/shared_library.hpp"

namespace warpfrog {

// The three folders are the plugin's place in a build tree, in an install, and in the bundle.
const MpiApi& load_mpi() {
  namespace fs = std::filesystem;
  const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  for (const char* place : {".", "../lib/warpfrog", "lib"}) {
    const fs::path path = folder / place / "libwarpfrog_mpi.so";
    if (!fs::exists(path)) continue;
    const decltype(&warpfrog_mpi_api) api = SharedLibrary({path})["warpfrog_mpi_api"];
    return *api();
  }
  throw std::runtime_error("this warpfrog was built without MPI. Install libopenmpi-dev and build it again");
}

}  // namespace warpfrog
