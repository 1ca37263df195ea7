#pragma once

#include "host/backends/mpi/api.hpp"

namespace warpfrog {

// Throws std::runtime_error if the plugin is missing, or the MPI library that it needs.
const MpiApi& load_mpi();

}  // namespace warpfrog
