#include "host/backends/cpu/cpu_backend.hpp"

#include <fmt/core.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <optional>

#include "host/backends/cpu/lane_kernel.hpp"
#include "host/support/stop.hpp"

namespace warpfrog {
namespace {

constexpr std::string_view sampler_source = R"(
#include "kernels/samplers/lane_group.hpp"
#include "{}"
extern "C" void run_chains(const warpfrog::LaneJob* job) {{
  using namespace warpfrog;
  LaneGroup<{}, {}, {}>(*job).run();
}}
)";

int count_workers(int chains, int threads) {
  return std::min(threads, (chains + native_lanes() - 1) / native_lanes());
}

class CpuBackend final : public Backend {
 public:
  CpuBackend(Kernel log_density, const SamplerKind& sampler) : sampler_(sampler) {
    const bool has_integers = log_density.integers > 0, has_constants = log_density.constants > 0;
    const std::stop_token stop = StopScope::token();
    tbb::parallel_invoke(
        [&] {
          const StopScope scope(stop);
          density_ = LaneKernel::log_density(std::move(log_density));
        },
        [&] {
          const StopScope scope(stop);
          sampler_module_ = compile_for_lanes(
              fmt::format(sampler_source, sampler.header, sampler.type, has_integers, has_constants));
        });
    run_chains_ = sampler_module_->function<void(const LaneJob*)>("run_chains");
  }

  Densities evaluate(const double* points, std::size_t count) override {
    const std::size_t dimension = density_->kernel().inputs;
    const std::size_t lanes = native_lanes();
    Densities densities{std::vector<double>(count), std::vector<double>(count * dimension)};
    density_->for_blocks(points, count, [&](const LaneKernel::Block& block) {
      for (int lane = 0; lane < block.count; ++lane) {
        const std::size_t row = block.first + lane;
        densities.log_densities[row] = block.result[lane];
        for (std::size_t i = 0; i < dimension; ++i) {
          densities.gradients[row * dimension + i] = block.adjoint[i * lanes + lane];
        }
      }
    });
    return densities;
  }

  void advance(const Launch& launch) override {
    const int lanes = native_lanes();
    const int count = count_workers(launch.chains, tbb::this_task_arena::max_concurrency());
    const std::size_t workspace =
        static_cast<std::size_t>(sampler_.vectors(launch.tuning.max_depth)) * launch.metric.stride();
    workers_.resize(count);
    int next_chain = 0;
    tbb::parallel_for(0, count, [&](int index) {
      Worker& worker = workers_[index];
      const LaneJob job{&launch,
                        density_->function(),
                        density_->kernel().tables(),
                        density_->value(worker.slots),
                        density_->adjoint(worker.slots),
                        worker.workspaces.at_least(lanes * workspace),
                        &next_chain,
                        density_->sweep(),
                        density_->kernel().sweep_work / density_->kernel().work};
      run_chains_(&job);
    });
  }

  double host_bytes(int chains, int max_depth, int threads) const override {
    const Kernel& kernel = density_->kernel();
    // The slots count twice, because `evaluate` has its own.
    const double slots = 2.0 * kernel.value_slots + 2.0 * kernel.adjoint_slots;
    const double workspace = 1.0 * sampler_.vectors(max_depth) * kernel.continuous();
    return (slots + workspace) * sizeof(double) * native_lanes() * count_workers(chains, threads);
  }

  double work() const override { return density_->kernel().work; }

 private:
  struct Worker {
    LaneKernel::Slots slots;
    AlignedDoubles workspaces;
  };

  SamplerKind sampler_;
  std::optional<LaneKernel> density_;
  std::optional<HostModule> sampler_module_;
  void (*run_chains_)(const LaneJob*) = nullptr;
  std::vector<Worker> workers_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(Kernel log_density, const SamplerKind& sampler) {
  return std::make_unique<CpuBackend>(std::move(log_density), sampler);
}

}  // namespace warpfrog
