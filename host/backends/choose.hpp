#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "host/backends/backend.hpp"
#include "host/backends/cost.hpp"
#include "models/graph/integers/blankets.hpp"

namespace warpfrog {

using Recompile = std::function<std::unique_ptr<Backend>(const Graph& log_density)>;

struct Placement {
  std::unique_ptr<Backend> backend;
  std::string device;  // never "auto"
  int chains = 0;
  bool is_single = false;   // some part of the density uses single precision
  std::size_t devices = 1;  // GPUs or ranks that share the chains
  std::string advice;       // how to use more devices, or why `auto` passed over a GPU; may be empty
  // Puts another density on the same devices, for as many chains. It is empty under MPI.
  Recompile recompile;
};

// `device` is what DeviceChoice reads. Asking for cuda where it cannot run is a std::runtime_error that says
// why, and so is a kernel that fails its check (see kernel_check.hpp). Chooses the number of chains unless it
// is given. The CPU always computes in double precision.
//
// A run of some length is spread over the ranks that this process leads, or else over its machine's GPUs.
// Their number changes neither the chains nor the kernel, so it does not change the draws.
Placement choose_backend(const Graph& log_density, const SamplerKind& sampler, std::string_view device,
                         std::optional<int> chains, RunLength length = {},
                         Precision precision = Precision::full);
Placement choose_backend(const IntegerPlan& model, const SamplerKind& sampler, std::string_view device,
                         std::optional<int> chains, RunLength length = {},
                         Precision precision = Precision::full);

}  // namespace warpfrog
