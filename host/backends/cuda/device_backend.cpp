#include "host/backends/cuda/device_backend.hpp"

#include <algorithm>
#include <functional>

#include "host/backends/cuda/device_kernel.hpp"
#include "host/backends/cuda/device_outputs.hpp"
#include "host/backends/shards/launch_part.hpp"
#include "kernels/cuda/arguments.hpp"
#include "kernels/cuda/thread.hpp"

namespace warpfrog {
namespace {

constexpr size_t output_chunk_bytes = size_t{256} << 20;
constexpr size_t most_staged = size_t{1} << 26;

class DeviceBackend : public Backend {
 public:
  DeviceBackend(std::shared_ptr<Device> device, Kernel log_density, const SamplerKind& sampler,
                const GpuPlan& plan)
      : device_(std::move(device)),
        model_(std::move(log_density)),
        sampler_(sampler),
        plan_(plan),
        kernel_(*device_, model_, chains_source(model_, sampler, plan.team_size, model_is_shared())) {}

  Densities evaluate(const double* points, size_t count) override {
    staged_ = {};
    const size_t fitting = count_fitting((2 * model_.inputs + 1) * sizeof(double));
    Densities all;
    for (size_t first = 0; first < count; first += fitting) {
      const Densities part =
          evaluate_at_once(points + first * model_.inputs, std::min(fitting, count - first));
      all.log_densities.insert(all.log_densities.end(), part.log_densities.begin(), part.log_densities.end());
      all.gradients.insert(all.gradients.end(), part.gradients.begin(), part.gradients.end());
    }
    return all;
  }

  void advance(const Launch& launch) override {
    staged_ = {};
    const size_t chains = launch.chains;
    const size_t row_bytes = (launch.gradients ? 2 : 1) * sizeof(double) * launch.metric.dimension +
                             sizeof(int) * launch.integers.count + sizeof(DrawStats) + sizeof(double);
    // Starts, ends and partners take a row each.
    const size_t fitting = count_fitting((launch.draws + 3) * row_bytes);
    if (chains <= fitting) return advance_at_once(launch);
    for (size_t first = 0; first < chains && !launch.is_stopped(); first += fitting) {
      const Share share{first, std::min(fitting, chains - first)};
      Launch part = part_of(launch, share);
      const Message results = make_room_for_results(part);
      advance_at_once(part);
      scatter_results(results, launch, share);
    }
  }

  std::unique_ptr<OutputKernel> compile_outputs(const Graph& outputs) override {
    return make_device_outputs(device_, emit_outputs(outputs),
                               std::min(output_chunk_bytes, plan_.workspace_bytes));
  }

  DrawsView stage(const DrawsView& draws) override {
    staged_ = {};
    const size_t size = draws.variables * draws.chains * draws.draws;
    if (size == 0 || size > stage_limit()) return draws;
    staged_ = DeviceArray<double>(*device_, {draws.data, size});
    DrawsView view = draws;
    view.data = staged_.data();
    view.memory = Memory::device;
    return view;
  }

  // Half of the workspace is left for the summaries' own arrays.
  size_t stage_limit() const override {
    if (!device_->is_cuda() || !can_summarize_on_device()) return 0;
    return std::min(most_staged, plan_.workspace_bytes / 2 / sizeof(double));
  }

  double work() const override { return model_.work; }

 private:
  int chains_per_block() const { return plan_.team_size == 1 ? gpu::warp_size : 1; }
  size_t blocks_for(size_t chains) const { return (chains + chains_per_block() - 1) / chains_per_block(); }
  size_t model_slots() const { return static_cast<size_t>(model_.value_slots) + model_.adjoint_slots; }
  bool model_is_shared() const { return fits_shared(model_slots()); }

  // A batched step is several kernels, which shared memory does not outlast.
  bool fits_shared(size_t slots_per_chain) const {
    return model_.phases() == 1 && shared_bytes(slots_per_chain) <= plan_.shared_bytes;
  }

  size_t shared_bytes(size_t slots_per_chain) const {
    return gpu::team_scratch_size * sizeof(double) +
           chains_per_block() * (sampler_.chain_bytes + slots_per_chain * sizeof(double));
  }

  // How many chains or points go to the device together, in half as much memory as their workspaces may have.
  size_t count_fitting(size_t bytes_of_each) const {
    return std::max<size_t>(plan_.workspace_bytes / 2 / bytes_of_each, 1);
  }

  Densities evaluate_at_once(const double* points, size_t count) {
    const size_t numbers = count * model_.inputs;
    const DeviceArray<double> starts(*device_, {points, numbers});
    const DeviceArray<double> log_densities(*device_, count);
    const DeviceArray<double> gradients(*device_, numbers);
    run({.launch = {.chains = static_cast<int>(count),
                    .metric = {.dimension = model_.inputs},
                    .starts = starts.data(),
                    .gradients = gradients.data()},
         .log_densities = log_densities.data()});
    return {log_densities.to_host(), gradients.to_host()};
  }

  void advance_at_once(const Launch& launch) {
    const size_t chains = launch.chains;
    const size_t draws = chains * launch.draws;
    const int dimension = launch.metric.dimension;
    const IntegerRows& integers = launch.integers;
    const DeviceArray<double> metric(*device_, std::span(launch.metric.numbers, launch.metric.size()));
    const DeviceArray<double> starts(*device_, {launch.starts, chains * dimension});
    const DeviceArray<double> partners(
        *device_, {launch.partners.positions, static_cast<size_t>(launch.partner_rows()) * dimension});
    const DeviceArray<double> step_sizes(*device_, {launch.step_sizes, chains});
    const DeviceArray<double> positions(*device_, draws * dimension);
    const DeviceArray<double> gradients(*device_, launch.gradients ? positions.size() : 0);
    const DeviceArray<double> ends(*device_, launch.ends ? starts.size() : 0);
    const DeviceArray<DrawStats> stats(*device_, draws);
    const DeviceArray<ChainTotals> totals(*device_, chains);
    const DeviceArray<int> present(*device_, std::span<const int>(integers.present, chains * integers.count));
    const DeviceArray<int> integer_draws(*device_, integers.draws ? draws * integers.count : 0);
    const DeviceArray<double> log_marginals(*device_, integers.log_marginals ? draws : 0);

    Launch on_device = launch;
    on_device.metric.numbers = metric.data();
    on_device.starts = starts.data();
    on_device.partners.positions = partners.data();
    on_device.step_sizes = step_sizes.data();
    on_device.positions = positions.data();
    on_device.gradients = gradients.data();
    on_device.ends = ends.data();
    on_device.stats = stats.data();
    on_device.totals = totals.data();
    on_device.integers = {integers.count, present.data(), integer_draws.data(), log_marginals.data()};
    run({.launch = on_device, .sampler_slots = sampler_.vectors(launch.tuning.max_depth) * dimension});
    if (launch.is_stopped()) return;

    ends.download({launch.ends, ends.size()});
    positions.download({launch.positions, positions.size()});
    gradients.download({launch.gradients, gradients.size()});
    stats.download({launch.stats, stats.size()});
    totals.download({launch.totals, totals.size()});
    present.download({integers.present, present.size()});
    integer_draws.download({integers.draws, integer_draws.size()});
    log_marginals.download({integers.log_marginals, log_marginals.size()});
  }

  // Gives the chains their workspaces, and runs them to the end in as many turns as memory requires.
  void run(gpu::ChainArguments arguments) {
    const size_t sampler_slots = arguments.sampler_slots;
    const size_t global_model_slots = model_is_shared() ? 0 : model_slots();
    const size_t chain_bytes = (global_model_slots + sampler_slots) * sizeof(double) + sampler_.chain_bytes;
    const int chains = arguments.launch.chains;
    const size_t residents =
        blocks_for(std::min<size_t>(chains, plan_.workspace_bytes / chain_bytes + 1)) * chains_per_block();

    const DeviceArray<double> model_memory(*device_, residents * global_model_slots);
    // Never null, since each thread takes its offset in it.
    const DeviceArray<double> sampler_memory(*device_, residents * std::max<size_t>(sampler_slots, 1));
    const DeviceArray<std::byte> parked_chains(*device_, residents * sampler_.chain_bytes);
    const DeviceArray<int> running(*device_, residents);
    arguments.steps = plan_.steps_per_launch;
    arguments.value_slots = model_.value_slots;
    arguments.adjoint_slots = model_.adjoint_slots;
    arguments.sampler_is_shared = fits_shared(model_slots() + sampler_slots);
    arguments.model_memory = model_memory.data();
    arguments.sampler_memory = sampler_memory.data();
    arguments.parked_chains = parked_chains.data();
    arguments.running = running.data();
    for (; arguments.first_chain < chains; arguments.first_chain += arguments.chains) {
      arguments.chains = std::min(static_cast<int>(residents), chains - arguments.first_chain);
      run_turn(arguments, running);
    }
  }

  void run_turn(gpu::ChainArguments arguments, const DeviceArray<int>& running) {
    const size_t shared_slots =
        (model_is_shared() ? model_slots() : 0) + (arguments.sampler_is_shared ? arguments.sampler_slots : 0);
    const Grid grid{static_cast<int>(blocks_for(arguments.chains)), std::max(plan_.team_size, gpu::warp_size),
                    shared_bytes(shared_slots)};
    std::vector<int> is_running(arguments.chains);
    if (arguments.launch.is_stopped()) return;
    const auto goes_on = [&] {
      running.download(is_running);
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
  void run_batched(gpu::ChainArguments arguments, const Grid& grid, const std::function<bool()>& goes_on) {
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

  MatrixProduct for_all_chains(const BatchedProduct& product, const gpu::ChainArguments& arguments) const {
    double* const slots = arguments.model_memory + (product.is_backward ? model_.value_slots : 0);
    return {.matrix = arguments.tables.numbers + product.matrix,
            .rows = product.rows,
            .columns = product.columns,
            .is_transposed = product.is_backward,
            .operands = slots + product.operand_slot,
            .results = slots + product.result_slot,
            .count = arguments.chains,
            .stride = static_cast<int>(model_slots()),
            .adds = product.adds};
  }

  std::shared_ptr<Device> device_;
  Kernel model_;
  SamplerKind sampler_;
  GpuPlan plan_;
  DeviceKernel kernel_;
  DeviceArray<double> staged_;
};

}  // namespace

std::unique_ptr<Backend> make_device_backend(std::shared_ptr<Device> device, Kernel log_density,
                                             const SamplerKind& sampler, const GpuPlan& plan) {
  return std::make_unique<DeviceBackend>(std::move(device), std::move(log_density), sampler, plan);
}

}  // namespace warpfrog
