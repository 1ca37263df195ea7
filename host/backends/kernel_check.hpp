// Checks a GPU's kernel against the interpreter before its first use on a kind of card. NVRTC, the driver and
// the card are more than the project's tests can cover, and a wrong density would give plausible draws.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "host/backends/backend.hpp"
#include "host/backends/cuda/gpu.hpp"
#include "models/graph/integers/blankets.hpp"

namespace warpfrog {

// A kernel and the interpreter disagree by more than rounding explains.
class WrongKernel : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct CheckedDensity {
  const Graph& graph;
  std::span<const IntegerGroup> integers = {};
  int constants = 0;
  bool has_gradient = true;
  bool is_single = false;
};

// These two throw WrongKernel. They return false if the interpreter rejected every point that they tried.
bool compare_density(const CheckedDensity& expected, Density& kernel);
bool compare_outputs(const Graph& outputs, OutputKernel& kernel);

// These two run the comparison, unless the cache records a pass on this kind of card with this driver and
// NVRTC. `identity` holds all else that decides the kernel's code. Emulated devices are not checked.
void check_density(const Gpu& gpu, std::string_view identity, const CheckedDensity& expected,
                   Density& kernel);
void check_outputs(const Gpu& gpu, std::string_view identity, const Graph& outputs, OutputKernel& kernel);

}  // namespace warpfrog
