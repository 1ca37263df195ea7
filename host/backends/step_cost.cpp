#include "host/backends/step_cost.hpp"

#include <algorithm>
#include <cmath>

#include "host/backends/cuda/shared_memory.hpp"

namespace warpfrog {
namespace {

using gpu::warp_size;

// Rates and sizes of one multiprocessor, from NVIDIA's specifications.
constexpr double single_lanes = 128;
// Conversions between floats and doubles run at an eighth of the rate of float arithmetic, or less.
constexpr double conversions_per_single = 0.125;
// Shared memory and L1 are one array, with 32 banks of 4 bytes.
constexpr double near_bytes_per_cycle = 128;
// L1 keeps this much when shared memory takes all that it may: 256 - 228 KiB on Hopper, 128 - 100 on Ada.
constexpr double least_l1_bytes = 28 << 10;
// The driver takes this much shared memory for each block.
constexpr size_t reserved_shared_bytes = 1024;
// A V100's L2 gives 2,048 bytes a cycle to 80 multiprocessors. Later data-centre cards give more.
constexpr double l2_bytes_per_cycle = 25;

// Latencies in cycles. These are estimates, since NVIDIA gives only their orders of magnitude.
constexpr double dependent_operation_cycles = 8;
constexpr double near_cycles = 30;
constexpr double l2_cycles = 250;
constexpr double dram_cycles = 600;
constexpr double warp_sum_cycles = 170;   // five shuffles and additions
constexpr double block_sum_cycles = 250;  // the same, and two barriers

// These figures were counted in kernels/samplers/nuts.hpp, for one leapfrog step.
constexpr size_t state_bytes = 272;
constexpr double sampler_sums = 3.5;
constexpr double sampler_loops = 7;
constexpr double sampler_accesses_per_dimension = 17;
constexpr double sampler_loads_in_flight = 8;
// The vectors before level 1 of the tree take about half of the accesses. Each level, of three vectors, takes
// half of what is left, and a tree of 15 leaves reaches three levels.
constexpr double trajectory_vectors = 13;
constexpr double trajectory_share = 0.55;
constexpr double vectors_in_use = trajectory_vectors + 3 * 3;
// Chains in one warp are in different parts of the sampler, which the warp runs one after another.
constexpr double divergence = 3;

// A value is written and read twice, and an adjoint is cleared, added to and read.
constexpr double accesses_per_slot = 3;
// A row of the model loads its few operands together, and then waits for them.
constexpr double model_loads_in_flight = 4;

// A row of a batched product and its adjoint are each written and read by cuBLAS or for it.
constexpr double batched_accesses_per_row = 4;
constexpr double cublas_efficiency = 0.7;
constexpr double seconds_per_graph_node = 4e-6;

double warps_per_block(int team_size) { return 1.0 * threads_per_block(team_size) / warp_size; }

double blocks_per_multiprocessor(const Card& card, const GpuPlan& plan) {
  return std::ceil(std::ceil(1.0 * plan.chains / chains_per_block(plan.team_size)) / card.multiprocessors);
}

// The share of the model's time that is left when its single-precision part runs at the rate of floats.
double share_left_by_single(const ModelCost& model, const Card& card) {
  if (model.single_work == 0) return 1;
  const double relative_cost = std::min(card.double_lanes / single_lanes + conversions_per_single, 1.0);
  return 1 - (1 - relative_cost) * model.single_work / model.work;
}

// Products are the first work to go to single precision, so they count as single if enough of the work is.
bool has_single_products(const ModelCost& model) {
  return model.dense.entries > 0 && model.single_work >= 2 * model.dense.entries;
}

double matrix_bytes(const ModelCost& model) {
  return model.dense.entries * (has_single_products(model) ? sizeof(float) : sizeof(double));
}

// Every block reads all the tables in each step, so up to half of the shared memory is left to L1 for them.
double l1_bytes_for_tables(const ModelCost& model, const Card& card) {
  const double wanted = std::max(model.table_bytes - least_l1_bytes, 0.0);
  return wanted <= card.shared_bytes / 2.0 ? wanted : 0;
}

double share_of_first_vectors(int vectors) {
  if (vectors < trajectory_vectors) return trajectory_share * vectors / trajectory_vectors;
  return 1 - (1 - trajectory_share) * std::exp2((trajectory_vectors - vectors) / 3);
}

// What one block moves in one step.
struct BlockTraffic {
  double near_bytes = 0;  // in shared memory or L1
  double far_bytes = 0;   // in L2 or DRAM
  // How often a thread waits for each kind, one wait after another.
  double near_waits = 0;
  double far_waits = 0;
  double miss_rate = 0;  // the share of the far bytes that L2 does not hold

  void add(double bytes, double waits, double near_share) {
    near_bytes += near_share * bytes;
    far_bytes += (1 - near_share) * bytes;
    near_waits += near_share * waits;
    far_waits += (1 - near_share) * waits;
  }
};

BlockTraffic count_traffic(const ModelCost& model, const Card& card, const GpuPlan& plan) {
  const int team = plan.team_size;
  const double slots = model.slots_for(team), slot_bytes = 1.0 * chains_per_block(team) * sizeof(double);
  const SharedMemory shared({state_bytes, static_cast<size_t>(slots), sampler_vectors, model.dimension}, team,
                            plan.shared_bytes);
  const double l1_bytes = least_l1_bytes + static_cast<double>(card.shared_bytes) -
                          1.0 * plan.resident_blocks * static_cast<double>(shared.bytes);
  const double accesses = sampler_accesses_per_dimension * model.dimension;
  const double table_reads = model.table_bytes + matrix_bytes(model);  // a matrix is read in both passes

  BlockTraffic traffic;
  traffic.add(accesses * slot_bytes, std::max(accesses / team / sampler_loads_in_flight, sampler_loops),
              share_of_first_vectors(shared.vectors));
  traffic.add(accesses_per_slot * slots * slot_bytes,
              accesses_per_slot * slots / team / model_loads_in_flight, shared.holds_model ? 1 : 0);
  traffic.add(table_reads, table_reads / sizeof(double) / team / model_loads_in_flight,
              model.table_bytes <= l1_bytes ? 1 : 0);

  // A batched step visits every chain, and any other launch keeps to the resident ones for many steps.
  const double all_blocks = std::ceil(1.0 * plan.chains / chains_per_block(team));
  const double live_blocks =
      plan.is_batched ? all_blocks : std::min(all_blocks, 1.0 * plan.resident_blocks * card.multiprocessors);
  const double far_slots =
      (shared.holds_model ? 0 : slots) + std::max(vectors_in_use - shared.vectors, 0.0) * model.dimension;
  const double live_bytes = live_blocks * far_slots * slot_bytes + model.table_bytes;
  traffic.miss_rate = 1 - card.cache_bytes / std::max(live_bytes, card.cache_bytes);
  return traffic;
}

// A multiprocessor is limited by one block's latency, by its arithmetic, or by the bandwidth of some memory.
double kernel_seconds(const ModelCost& model, const Card& card, const GpuPlan& plan) {
  const int team = plan.team_size;
  const double sampler_path =
      sampler_scalar_work + sampler_work_per_dimension * std::ceil(1.0 * model.dimension / team);
  const double parallel_work = std::max(model.work - model.serial_work, 0.0);
  const double path = share_left_by_single(model, card) * (model.serial_work + parallel_work / team) +
                      (team == 1 ? divergence : 1) * sampler_path;

  const BlockTraffic traffic = count_traffic(model, card, plan);
  const double issue_cycles = std::max(warp_size / card.double_lanes, 1.0);
  const double sum_cycles = team == 1 ? 0 : team == warp_size ? warp_sum_cycles : block_sum_cycles;
  const double latency = path * std::max(dependent_operation_cycles, issue_cycles) +
                         sampler_sums * sum_cycles + traffic.near_waits * near_cycles +
                         traffic.far_waits * std::lerp(l2_cycles, dram_cycles, traffic.miss_rate);

  const double blocks = blocks_per_multiprocessor(card, plan);
  const double cycles = std::max({std::ceil(blocks / plan.resident_blocks) * latency,
                                  blocks * warps_per_block(team) * path * issue_cycles,
                                  blocks * (traffic.near_bytes + traffic.far_bytes) / near_bytes_per_cycle,
                                  blocks * traffic.far_bytes / l2_bytes_per_cycle});
  const double dram_bytes = traffic.miss_rate * traffic.far_bytes * plan.chains / chains_per_block(team);
  return std::max(cycles / card.clock_hz, dram_bytes / card.memory_bytes_per_second);
}

ModelCost without_products(const ModelCost& model) {
  ModelCost rest = model;
  rest.work = std::max(model.work - 2 * model.dense.entries, 1.0);
  if (has_single_products(model)) rest.single_work -= 2 * model.dense.entries;
  rest.single_work = std::min(rest.single_work, rest.work);
  rest.table_bytes = std::max(model.table_bytes - matrix_bytes(model), 0.0);
  rest.dense.entries = 0;
  return rest;
}

double product_seconds(const ModelCost& model, const Card& card, int chains) {
  const DenseWork& dense = model.dense;
  const bool is_single = has_single_products(model);
  const double multiply_adds = cublas_efficiency * card.multiprocessors *
                               (is_single ? single_lanes : card.double_lanes) * card.clock_hz;
  const double bytes = 2 * matrix_bytes(model) + chains * dense.rows * batched_accesses_per_row *
                                                     (is_single ? sizeof(float) : sizeof(double));
  return 2 * dense.entries * chains / multiply_adds + bytes / card.memory_bytes_per_second +
         (4 * dense.products + 1) * seconds_per_graph_node;
}

}  // namespace

void set_occupancy(GpuPlan& plan, const ModelCost& model, const Card& card, int warps) {
  const size_t whole = card.shared_bytes + reserved_shared_bytes;
  const size_t least = SharedMemory({state_bytes}, plan.team_size, 0).bytes + reserved_shared_bytes;
  const double blocks =
      std::min({blocks_per_multiprocessor(card, plan), warps / warps_per_block(plan.team_size),
                static_cast<double>(whole) / static_cast<double>(least)});
  plan.resident_blocks = std::max(static_cast<int>(blocks), 1);
  // The card hands out shared memory in units of up to 256 bytes.
  const size_t each = (whole - static_cast<size_t>(l1_bytes_for_tables(model, card))) / plan.resident_blocks;
  plan.shared_bytes = plan.is_batched ? 0 : std::max(each / 256 * 256, least) - reserved_shared_bytes;
}

double step_seconds(const ModelCost& model, const Card& card, const GpuPlan& plan) {
  if (!plan.is_batched) return kernel_seconds(model, card, plan);
  return kernel_seconds(without_products(model), card, plan) + product_seconds(model, card, plan.chains);
}

}  // namespace warpfrog
