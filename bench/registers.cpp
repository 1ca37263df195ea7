// Compiles a model's kernels for an H100, and prints what each takes. It needs NVRTC, but no GPU.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "host/backends/cuda/device_backend.hpp"
#include "host/backends/cuda/source.hpp"
#include "host/formats/data/data_sources.hpp"
#include "host/toolchain/toolchain.hpp"

namespace warpfrog {
namespace {

constexpr const char* usage = R"(Usage: registers_bench MODEL.stan [DATA...] [KERNEL...] [single]
A KERNEL is a team size, `chosen` for the cost model's choice, or `outputs`. The default is all of them.
)";

// The numbers that come just before each `unit` in ptxas's report, which has one for each function.
std::vector<int> amounts(const std::string& report, const std::string& unit) {
  std::vector<int> found;
  for (size_t at = report.find(unit); at != std::string::npos; at = report.find(unit, at + 1)) {
    found.push_back(std::stoi(report.substr(report.rfind(' ', at - 1))));
  }
  if (found.empty()) throw std::runtime_error(fmt::format("ptxas did not report{}:\n{}", unit, report));
  return found;
}

int largest(const std::string& report, const std::string& unit) {
  return std::ranges::max(amounts(report, unit));
}

// It takes a back end's real source, and runs nothing.
class ReportingDevice : public Gpu {
 public:
  const Card& card() const override { return card_; }
  bool is_cuda() const override { return false; }
  void* allocate(size_t) override { return nullptr; }
  void release(void*) noexcept override {}
  void upload(void*, const void*, size_t) override {}
  void download(void*, const void*, size_t) override {}

  std::unique_ptr<DeviceModule> compile(const std::string& source) override {
    const std::clock_t start = std::clock();
    const std::string report = assembler_report(source, card_.architecture);
    fmt::print("{:>11}{:>9}{:>9}{:>10.1f}\n", largest(report, " registers"), largest(report, " bytes stack"),
               largest(report, " bytes spill stores"), 1.0 * (std::clock() - start) / CLOCKS_PER_SEC);
    return nullptr;
  }

 private:
  Card card_{.name = "H100",
             .architecture = 90,
             .multiprocessors = 132,
             .clock_hz = 1.98e9,
             .double_lanes = 64,
             .free_bytes = size_t{78} << 30,
             .shared_bytes = size_t{227} << 10,
             .memory_bytes_per_second = 3.35e12};
};

void report_chains(const Graph& graph, std::optional<int> team_size, Precision precision) {
  const auto device = std::make_shared<ReportingDevice>();
  const ModelCost cost = ModelCost::of(emit_log_density(graph, Sharing::solo, true, precision));
  const GpuPlan plan =
      plan_for(cost, device->card(), {}, {}, team_size, team_size ? std::optional(false) : std::nullopt);
  fmt::print("{:<12}{:>6}", fmt::format("{} {}", plan.is_batched ? "batched" : "team", plan.team_size),
             plan.chains);
  make_device_backend(device, emit_log_density(graph, sharing_for(plan), true, precision), nuts_sampler(),
                      plan);
}

void report_outputs(const Model& model) {
  fmt::print("{:<18}", "outputs");
  if (const std::optional<Graph> graph = model.trace_outputs()) {
    ReportingDevice().compile(outputs_source(emit_outputs(*graph)));
  } else {
    fmt::print("  are interpreted on the host\n");
  }
}

void report(const char* path, std::span<char*> arguments) {
  std::vector<std::string> known, kernels;
  for (const int size : team_sizes) known.push_back(std::to_string(size));
  known.emplace_back("outputs");
  DataSources sources;
  Precision precision = Precision::full;
  for (const std::string argument : arguments) {
    if (argument == "chosen" || std::ranges::count(known, argument) > 0) {
      kernels.push_back(argument);
    } else if (argument == "single") {
      precision = Precision::single;
    } else {
      sources.files.emplace_back(argument);
    }
  }
  const Program program = Program::from_file(path);
  const Model model(program, load_data(sources, program, [](const std::string&) {}).values, 1);
  const Graph graph = model.trace_log_density();
  fmt::print("kernel      chains  registers    stack   spills   seconds\n");
  for (const std::string& kernel : kernels.empty() ? known : kernels) {
    if (kernel == "outputs") {
      report_outputs(model);
    } else {
      report_chains(graph, kernel == "chosen" ? std::nullopt : std::optional(std::stoi(kernel)), precision);
    }
  }
}

}  // namespace
}  // namespace warpfrog

int main(int argc, char** argv) try {
  if (argc < 2 || argv[1][0] == '-') {
    fmt::print(stderr, warpfrog::usage);
    return 2;
  }
  warpfrog::report(argv[1], {argv + 2, argv + argc});
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
