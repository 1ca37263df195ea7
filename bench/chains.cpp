// Gradients and leapfrog steps per second against the number of chains, on the CPU and in each regime of a
// GPU.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <functional>

#include "host/backends/cpu/cpu_backend.hpp"
#include "host/backends/cuda/device_backend.hpp"
#include "host/backends/cuda/driver.hpp"
#include "host/toolchain/toolchain.hpp"
#include "tests/backends/chain_run.hpp"
#include "tests/backends/test_models.hpp"

namespace warpfrog {
namespace {

using MakeBackend = std::function<std::unique_ptr<Backend>(const Graph&, int chains)>;

benchmark::Counter per_second(double count) { return {count, benchmark::Counter::kIsRate}; }

// One gradient for each chain and call, so on a GPU this includes a launch and its copies.
void gradients(benchmark::State& state, Backend& backend, int dimension, int chains) {
  const std::vector<double> points(size_t{1} * chains * dimension, 0.1);
  double count = 0;
  while (state.KeepRunning()) count += backend.evaluate(points.data(), chains).log_densities.size();
  state.counters["gradients"] = per_second(count);
}

// Steps of NUTS, each with its gradient. Only one draw of each chain is kept, so that copies count for
// little.
void leapfrog(benchmark::State& state, Backend& backend, int dimension, int chains) {
  ChainRun run(dimension, chains, 1, 0.1, 6);
  run.settings.thin = 20;
  double count = 0;
  while (state.KeepRunning()) {
    run.advance(backend);
    run.starts = run.positions;
    run.settings.first_transition += run.settings.thin;
    for (const ChainTotals& totals : run.totals) count += totals.gradients;
  }
  state.counters["steps"] = per_second(count);
}

void add_benchmarks(const std::string& regime, int most_chains, const MakeBackend& make_backend) {
  for (const auto& test : {std::pair("gradients", &gradients), std::pair("leapfrog", &leapfrog)}) {
    for (const char* name : test_models) {
      const auto body = [=](benchmark::State& state) {
        const Model model = load_test_model(name);
        const int chains = static_cast<int>(state.range());
        test.second(state, *make_backend(model.trace_log_density(), chains), model.dimension(), chains);
      };
      benchmark::RegisterBenchmark(fmt::format("{}/{}/{}", test.first, name, regime).c_str(), body)
          ->ArgName("chains")
          ->Range(8, most_chains)
          ->UseRealTime()
          ->Unit(benchmark::kMicrosecond);
    }
  }
}

void add_cpu_benchmarks() {
  if (const std::string reason = why_no_host_compiler(); !reason.empty()) {
    fmt::print(stderr, "Leaving out the CPU: {}\n", reason);
    return;
  }
  add_benchmarks("cpu", 512, [](const Graph& graph, int) {
    return make_cpu_backend(emit_log_density(graph, Sharing::solo), nuts_sampler());
  });
}

void add_gpu_benchmarks() try {
  const std::shared_ptr<Device> device = open_cuda_device();
  benchmark::AddCustomContext("gpu", device->card().name);
  for (const int team_size : team_sizes) {
    const int most_chains = team_size == 1 ? 262144 : 32768;
    add_benchmarks(fmt::format("cuda/team:{}", team_size), most_chains, [=](const Graph& graph, int chains) {
      const Kernel kernel = emit_log_density(graph, sharing_for(team_size));
      const GpuPlan plan = plan_for(ModelCost::of(kernel), device->card(), {}, chains, team_size);
      return make_device_backend(device, kernel, nuts_sampler(), plan);
    });
  }
} catch (const NoGpu& error) {
  fmt::print(stderr, "Leaving out CUDA: {}\n", error.what());
}

}  // namespace
}  // namespace warpfrog

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  warpfrog::add_cpu_benchmarks();
  warpfrog::add_gpu_benchmarks();
  benchmark::RunSpecifiedBenchmarks();
}
