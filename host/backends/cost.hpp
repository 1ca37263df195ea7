// Predicts how long a run takes, to choose its device, team size and number of chains. The GPU's constants
// come from NVIDIA's published latencies and rates, not from measurement.
#pragma once

#include <array>
#include <optional>

#include "host/backends/cuda/gpu.hpp"
#include "models/codegen/kernel.hpp"

namespace warpfrog {

// Threads for each chain: one, a warp, or a block. Larger blocks would leave too few registers.
inline constexpr std::array team_sizes = {1, 32, 64, 128, 256};

// Making a context and compiling with NVRTC, beyond what the host compiler would take.
inline constexpr double gpu_start_seconds = 2;

// The defaults suit an ESS target of 1000.
struct RunLength {
  double transitions = 300;    // of every chain, however many there are: warm-up, and enough to show mixing
  double shared_draws = 2000;  // further draws, which the chains split among them
};

struct ModelCost {
  double work = 0;
  double serial_work = 0;
  int dimension = 0;
  double slots = 0;  // doubles that one call of the density needs
  double single_work = 0;
  DenseWork dense = {};

  static ModelCost of(const Kernel& kernel) {
    constexpr double steps_per_sweep = 8;
    return {kernel.work + kernel.sweep_work / steps_per_sweep, kernel.serial_work, kernel.inputs,
            1.0 * kernel.value_slots + kernel.adjoint_slots,   kernel.single_work, kernel.dense};
  }
};

struct Cpu {
  int lanes = 1;
  int threads = 1;
};

struct GpuPlan {
  int team_size = 1;
  int chains = 1;
  int steps_per_launch = 1000;  // gradients of one chain, after which it waits for the next launch
  size_t shared_bytes = 0;      // what a block may use without crowding out others
  size_t workspace_bytes = 0;   // chains whose workspaces do not fit in this together take turns
  double seconds = 0;
  bool is_batched = false;  // the device computes the dense products, for all chains at once
};

double cpu_seconds(const ModelCost& model, const Cpu& cpu, int chains, RunLength length);

// The part of a GPU's time that the host spends on its draws.
double host_seconds(const ModelCost& model, int chains, RunLength length);

// Chooses what is empty. Only teams of a model with dense products can be batched.
GpuPlan plan_for(const ModelCost& model, const Card& card, RunLength length, std::optional<int> chains = {},
                 std::optional<int> team_size = {}, std::optional<bool> is_batched = false);

}  // namespace warpfrog
