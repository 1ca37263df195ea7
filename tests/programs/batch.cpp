#include "tests/programs/batch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/backends/cpu/lane_kernel.hpp"
#include "host/backends/emulated/device.hpp"
#include "kernels/cuda/thread.hpp"

namespace warpfrog::programs {
namespace {

constexpr std::string_view lane_entry = R"(
extern "C" void run{0}(warpfrog::Tables tables, double* value, double* adjoint, double* result) {{
  using T = warpfrog::math::Lanes;
  *(T*)result = warpfrog::job{0}::log_density<T>(warpfrog::Solo{{}}, tables, (T*)value, (T*)adjoint);
}}
)";

// One block, and one point: in the first thread's memory, if each thread has its own.
struct DeviceArguments {
  Tables tables;
  double *value, *adjoint, *result;
  int phase;
};

constexpr std::string_view device_prologue = R"(
#include "kernels/cuda/teams.hpp"
#include "kernels/tables.hpp"
struct Arguments { warpfrog::Tables tables; double *value, *adjoint, *result; int phase; };
)";

constexpr std::string_view device_entry = R"(
namespace warpfrog::job{0} {{
template <int Threads>
void run(gpu::Thread thread, const Arguments& to) {{
  if constexpr (Threads > 1) {{
    to.result[thread.index()] = log_density<double>(gpu::BlockTeam<Threads>{{thread}}, to.tables, to.value, to.adjoint{3});
  }} else if (thread.index() == 0) {{
    *to.result = log_density<double>(Solo{{}}, to.tables, gpu::Interleaved{{to.value}}, gpu::Interleaved{{to.adjoint}}{3});
  }}
}}
}}
WF_KERNEL(run{0}, {2}, Arguments, warpfrog::job{0}::run<{1}>)
)";

std::string in_own_namespace(std::string source, std::size_t index) {
  constexpr std::string_view opening = "namespace warpfrog {";
  return source.replace(source.find(opening), opening.size(),
                        fmt::format("namespace warpfrog::job{} {{", index));
}

int threads_of(const Job& job) { return std::max(job.team_size, gpu::warp_size); }

std::vector<Evaluation> run_on_lanes(const Job& job, LaneFunction* function) {
  const Kernel& kernel = job.kernel;
  const std::size_t lanes = native_lanes(), inputs = kernel.inputs;
  const auto spoiled = [&](AlignedDoubles& memory, std::size_t slots) {
    double* numbers = memory.at_least(lanes * slots);
    std::fill_n(numbers, lanes * slots, std::nan(""));
    return numbers;
  };
  std::vector<Evaluation> results(job.points.size());
  AlignedDoubles values, adjoints, totals;
  for (std::size_t first = 0; first < results.size(); first += lanes) {
    double* value = spoiled(values, kernel.value_slots);
    double* adjoint = spoiled(adjoints, kernel.adjoint_slots);
    double* total = spoiled(totals, 1);
    for (std::size_t i = 0; i < lanes * inputs; ++i) value[i] = job.points.at(first + i % lanes)[i / lanes];
    function(kernel.tables(), value, adjoint, total);
    for (std::size_t lane = 0; lane < lanes; ++lane) results[first + lane].total = total[lane];
    for (std::size_t i = 0; i < lanes * inputs; ++i)
      results[first + i % lanes].gradient.push_back(adjoint[i]);
  }
  return results;
}

// What a batched kernel leaves to its caller.
void multiply(const BatchedProduct& product, const Kernel& kernel, DeviceArray<double>& memory) {
  std::vector<double> slots = memory.to_host();
  double* results = &slots[product.result_slot];
  if (!product.adds) std::fill_n(results, product.is_backward ? product.columns : product.rows, 0);
  const double* entry = &kernel.numbers[product.matrix];
  for (int k = 0; k < product.columns; ++k) {
    for (int i = 0; i < product.rows; ++i)
      results[product.is_backward ? k : i] +=
          *entry++ * slots[product.operand_slot + (product.is_backward ? i : k)];
  }
  memory.upload(slots);
}

std::vector<Evaluation> run_on_device(const Job& job, Gpu& device, DeviceModule& module,
                                      const std::string& name) {
  const Kernel& kernel = job.kernel;
  const std::size_t stride = job.team_size == 1 ? gpu::warp_size : 1;
  const DeviceArray<int> indexes(device, kernel.indexes);
  const DeviceArray<double> numbers(device, kernel.numbers);
  std::vector<Evaluation> results;
  for (const Point& point : job.points) {
    std::vector<double> start(stride * kernel.value_slots, std::nan(""));
    for (std::size_t i = 0; i < point.size(); ++i) start[stride * i] = point[i];
    DeviceArray<double> value(device, start), adjoint(device, stride * kernel.adjoint_slots);
    const DeviceArray<double> totals(device, job.team_size);
    for (int phase = 0; phase < kernel.phases(); ++phase) {
      module.launch(
          name.c_str(), {1, threads_of(job), gpu::team_scratch_size * sizeof(double)},
          DeviceArguments{
              {indexes.data(), numbers.data()}, value.data(), adjoint.data(), totals.data(), phase});
      for (const BatchedProduct& product : kernel.products) {
        if (product.phase == phase) multiply(product, kernel, product.is_backward ? adjoint : value);
      }
    }
    Evaluation& result = results.emplace_back(Evaluation{totals.to_host().back()});
    const std::vector<double> adjoints = adjoint.to_host();
    for (std::size_t i = 0; i < point.size(); ++i) result.gradient.push_back(adjoints[stride * i]);
  }
  return results;
}

}  // namespace

std::vector<std::vector<Evaluation>> run_batch(std::span<const Job> jobs) {
  std::string lane_source, device_source;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const std::string source = in_own_namespace(jobs[i].kernel.source, i);
    if (jobs[i].team_size == on_lanes) {
      lane_source += source + fmt::format(lane_entry, i);
    } else {
      device_source += source + fmt::format(device_entry, i, jobs[i].team_size, threads_of(jobs[i]),
                                            jobs[i].kernel.phases() > 1 ? ", to.phase" : "");
    }
  }
  const std::shared_ptr<Gpu> device = open_emulated_device(static_cast<unsigned>(device_source.size()));
  const auto lane_module = lane_source.empty() ? std::nullopt : std::optional(compile_for_lanes(lane_source));
  const auto device_module =
      device_source.empty() ? nullptr : device->compile(std::string(device_prologue) + device_source);
  std::vector<std::vector<Evaluation>> results;
  for (const Job& job : jobs) {
    const std::string name = fmt::format("run{}", results.size());
    results.push_back(job.team_size == on_lanes
                          ? run_on_lanes(job, lane_module.value().function<LaneFunction>(name.c_str()))
                          : run_on_device(job, *device, *device_module, name));
  }
  return results;
}

}  // namespace warpfrog::programs
