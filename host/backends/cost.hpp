// Predicts how long a run takes, to choose its device, team size and number of chains. The GPU's constants
// are NVIDIA's specifications or estimates, and none was measured.
#pragma once

#include <array>
#include <optional>

#include "host/backends/cuda/gpu.hpp"
#include "models/codegen/kernel.hpp"

namespace warpfrog {

// Threads for each chain: one, a warp, or a block. Larger blocks would leave too few registers.
inline constexpr std::array team_sizes = {1, 32, 64, 128, 256};

// A multiprocessor's 65,536 registers hold this many warps even if each thread takes its limit of 255.
inline constexpr int warps_at_full_registers = 8;

// The time for making a context and compiling with NVRTC, beyond what the host compiler would take.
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
  double table_bytes = 0;
  double gathers = 0;  // slots that are read through an index

  // `slots` is for one thread. A team also keeps every row of a product with its adjoint, and an edge for
  // each gather.
  double slots_for(int team_size) const { return team_size == 1 ? slots : slots + 2 * dense.rows + gathers; }

  // `kernel` is for one thread.
  static ModelCost of(const Kernel& kernel) {
    constexpr double steps_per_sweep = 8;
    const auto gathers = static_cast<double>(kernel.indexes.size());
    return {
        .work = kernel.work + kernel.sweep_work / steps_per_sweep,
        .serial_work = kernel.serial_work,
        .dimension = kernel.inputs - kernel.constants,
        .slots = 1.0 * kernel.value_slots + kernel.adjoint_slots,
        .single_work = kernel.single_work,
        .dense = kernel.dense,
        .table_bytes = gathers * sizeof(int) + static_cast<double>(kernel.numbers.size()) * sizeof(double),
        .gathers = gathers};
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
  size_t workspace_bytes = 0;   // chains take turns if their workspaces do not fit in half of this
  double seconds = 0;
  bool is_batched = false;  // the device computes the dense products, for all chains at once
  int resident_blocks = 1;  // how many a multiprocessor should hold at a time
};

double cpu_seconds(const ModelCost& model, const Cpu& cpu, int chains, RunLength length);

// What the host adds to the time of one GPU, which keeps its own warm-up.
double host_seconds(const ModelCost& model, int chains, RunLength length);

// What the host spends on each of several GPUs or ranks, all of whose draws pass through it.
double relay_seconds(const ModelCost& model, int chains, RunLength length);

// Chooses the arguments that are empty. Only teams of a model with dense products can be batched.
GpuPlan plan_for(const ModelCost& model, const Card& card, RunLength length, std::optional<int> chains = {},
                 std::optional<int> team_size = {}, std::optional<bool> is_batched = false);

}  // namespace warpfrog
