#include "host/backends/cuda/chain_kernel.hpp"

#include <algorithm>

namespace warpfrog {
namespace {

// CUDA's sine and cosine keep 40 bytes on the stack, bound or not. A few spilt numbers stay in L1, and are
// not worth a second compile.
constexpr int harmless_stack_bytes = 64;

}  // namespace

ChainKernel::ChainKernel(Gpu& gpu, Kernel log_density, const SamplerKind& sampler, const GpuPlan& plan)
    : model_(std::move(log_density)),
      sampler_(sampler),
      plan_(plan),
      kernel_(gpu, model_, compile(gpu)),
      workspaces_(gpu) {}

void ChainKernel::reserve(int chains, int max_depth) {
  gpu::ChainArguments arguments{
      .launch = {.chains = chains},
      .sampler_slots = sampler_.vectors(max_depth) * gpu::padded_length(model_.continuous())};
  place_workspaces(arguments);
}

void ChainKernel::advance(const Launch& launch) {
  run({.launch = launch}, sampler_.vectors(launch.tuning.max_depth));
}

void ChainKernel::evaluate(const double* points, size_t count, double* log_densities, double* gradients) {
  run({.launch = {.chains = static_cast<int>(count),
                  .metric = {.dimension = model_.inputs},
                  .starts = points,
                  .gradients = gradients},
       .log_densities = log_densities},
      0);
}

size_t ChainKernel::blocks_for(size_t chains) const {
  const size_t each = chains_per_block(plan_.team_size);
  return (chains + each - 1) / each;
}

// A batched step is several kernels, which shared memory does not outlast.
SharedMemory ChainKernel::shared_memory(int vectors, int dimension) const {
  return {{sampler_.chain_bytes, model_slots(), vectors, dimension},
          plan_.team_size,
          model_.phases() == 1 ? plan_.shared_bytes : 0};
}

// Bounds the registers if the plan needs more resident warps than full registers allow, unless that spills.
std::unique_ptr<DeviceModule> ChainKernel::compile(Gpu& gpu) const {
  const auto with_blocks = [&](int blocks) {
    return gpu.compile(chains_source(model_, sampler_, plan_.team_size, model_is_shared(), blocks));
  };
  const int warps = plan_.resident_blocks * threads_per_block(plan_.team_size) / gpu::warp_size;
  if (warps <= warps_at_full_registers) return with_blocks(1);
  std::unique_ptr<DeviceModule> bounded = with_blocks(plan_.resident_blocks);
  if (bounded->stack_bytes() <= harmless_stack_bytes) return bounded;
  // A solver's arrays are on the stack with or without the bound.
  std::unique_ptr<DeviceModule> unbounded = with_blocks(1);
  return bounded->stack_bytes() <= unbounded->stack_bytes() ? std::move(bounded) : std::move(unbounded);
}

// Returns how many chains have a workspace at a time.
size_t ChainKernel::place_workspaces(gpu::ChainArguments& arguments) {
  const size_t sampler_slots = arguments.sampler_slots;
  const size_t global_model_slots = model_is_shared() ? 0 : model_slots();
  const size_t chain_bytes = (global_model_slots + sampler_slots) * sizeof(double) + sampler_.chain_bytes;
  const size_t fitting =
      std::min<size_t>(arguments.launch.chains, plan_.workspace_bytes / 2 / chain_bytes + 1);
  const size_t residents = blocks_for(fitting) * chains_per_block(plan_.team_size);
  std::byte* parked_chains = nullptr;
  share_block(workspaces_, [&](auto place) {
    place(arguments.model_memory, residents * global_model_slots);
    // Never null, since each thread takes its offset in it.
    place(arguments.sampler_memory, residents * std::max<size_t>(sampler_slots, gpu::padded_length(1)));
    place(parked_chains, residents * sampler_.chain_bytes);
    place(arguments.running, residents);
  });
  arguments.parked_chains = parked_chains;
  return residents;
}

// Runs the chains to the end, in as many turns as memory requires.
void ChainKernel::run(gpu::ChainArguments arguments, int vectors) {
  const int dimension = arguments.launch.metric.dimension;
  const SharedMemory shared = shared_memory(vectors, dimension);
  arguments.sampler_slots = vectors * gpu::padded_length(dimension);
  const int residents = static_cast<int>(place_workspaces(arguments));
  const int chains = arguments.launch.chains;
  arguments.steps = plan_.steps_per_launch;
  arguments.value_slots = model_.value_slots;
  arguments.adjoint_slots = model_.adjoint_slots;
  arguments.shared_vectors = shared.vectors;
  for (; arguments.first_chain < chains; arguments.first_chain += arguments.chains) {
    arguments.chains = std::min(residents, chains - arguments.first_chain);
    run_turn(arguments, shared.bytes);
  }
}

void ChainKernel::run_turn(gpu::ChainArguments arguments, size_t shared_bytes) {
  const Grid grid{static_cast<int>(blocks_for(arguments.chains)), threads_per_block(plan_.team_size),
                  shared_bytes};
  std::vector<int> is_running(arguments.chains);
  if (arguments.launch.is_stopped()) return;
  const auto goes_on = [&] {
    download_from(workspaces_, arguments.running, is_running.data(), is_running.size());
    return !arguments.launch.is_stopped() &&
           std::count(is_running.begin(), is_running.end(), 0) < arguments.chains;
  };
  arguments.is_first = true;
  if (model_.phases() > 1) return run_batched(arguments, grid, goes_on);
  do {
    kernel_.launch(grid, arguments);
    arguments.is_first = false;
  } while (goes_on());
}

// All chains take each step together. The products also run for those that have finished.
void ChainKernel::run_batched(gpu::ChainArguments arguments, const Grid& grid,
                              const std::function<bool()>& goes_on) {
  arguments.steps = 0;
  kernel_.launch(grid, arguments);
  arguments.tables = kernel_.tables();
  arguments.steps = 1;
  arguments.is_first = false;
  std::vector<gpu::ChainArguments> phases(model_.phases(), arguments);
  std::vector<DeviceStep> steps;
  for (int phase = 0; phase < model_.phases(); ++phase) {
    phases[phase].phase = phase;
    steps.emplace_back(KernelCall{kernel_name, grid, std::as_bytes(std::span(&phases[phase], 1))});
    for (const BatchedProduct& product : model_.products) {
      if (product.phase == phase) steps.emplace_back(for_all_chains(product, arguments));
    }
  }
  kernel_.module().repeat(steps, plan_.steps_per_launch, goes_on);
}

MatrixProduct ChainKernel::for_all_chains(const BatchedProduct& product,
                                          const gpu::ChainArguments& arguments) const {
  double* const slots = arguments.model_memory + (product.is_backward ? model_.value_slots : 0);
  const int numbers_per_slot = product.is_single ? 2 : 1;
  return {.matrix = arguments.tables.numbers + product.matrix,
          .rows = product.rows,
          .columns = product.columns,
          .is_transposed = product.is_backward,
          .operands = slots + product.operand_slot,
          .results = slots + product.result_slot,
          .count = arguments.chains,
          .stride = numbers_per_slot * static_cast<int>(model_slots()),
          .adds = product.adds,
          .is_single = product.is_single};
}

}  // namespace warpfrog
