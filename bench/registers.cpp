// Compiles a model's kernels for an H100, and prints what each takes. It needs NVRTC and nvdisasm, but no
// GPU.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "bench/sass.hpp"
#include "host/backends/cuda/device_backend.hpp"
#include "host/backends/cuda/shared_memory.hpp"
#include "host/backends/cuda/source.hpp"
#include "host/formats/data/data_sources.hpp"
#include "host/support/files.hpp"
#include "host/toolchain/toolchain.hpp"
#include "kernels/cuda/arguments.hpp"

namespace warpfrog {
namespace {

constexpr const char* usage = R"(Usage: registers_bench MODEL.stan [DATA...] [KERNEL...] [single] [chains=N]
       registers_bench KERNEL.cubin
A KERNEL is a team size, `chosen` for the cost model's choice, or `outputs`. The default is all of them.

warps    that a multiprocessor holds, as far as the plan and the registers allow
vectors  of NUTS at depth 10 that are in shared memory
LDS, LDG, LD   load instructions for shared memory, global memory, and generic addresses (there should be none)
1, 2-3, 4+     inner loops that read global memory, by the most such loads that each has in flight
)";

constexpr const char* load_headings = "   LDS   LDG    LD     1   2-3    4+";

void print_loads(const std::string& cubin) {
  const sass::Listing listing(sass::disassemble(cubin));
  const std::vector<int> peaks = listing.loads_in_flight();
  const auto from = [&](int least) {
    return std::ranges::count_if(peaks, [&](int n) { return n >= least; });
  };
  fmt::print("{:>6}{:>6}{:>6}{:>6}{:>6}{:>6}\n", listing.count("LDS"), listing.count("LDG"),
             listing.count("LD"), from(1) - from(2), from(2) - from(4), from(4));
}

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

struct Compiled {
  std::string source, report;
};

// Only the module that a back end keeps is reported.
class ReportedModule : public DeviceModule {
 public:
  explicit ReportedModule(std::shared_ptr<Compiled> compiled) : compiled_(std::move(compiled)) {}

  int stack_bytes() const override { return largest(compiled_->report, " bytes stack"); }
  void repeat(std::span<const DeviceStep>, int, const std::function<bool()>&) override {}

 private:
  void launch_bytes(const char*, const Grid&, std::span<const std::byte>) override {}

  std::shared_ptr<Compiled> compiled_;
};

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
    const auto compiled =
        std::make_shared<Compiled>(Compiled{source, assembler_report(source, card_.architecture)});
    seconds_ += 1.0 * (std::clock() - start) / CLOCKS_PER_SEC;
    compiled_.push_back(compiled);
    return std::make_unique<ReportedModule>(compiled);
  }

  // Finishes the row of the module that is still in use, whose blocks have `threads`.
  void print(int threads, int planned_blocks) const {
    const auto compiled = std::ranges::find(compiled_, false, &std::weak_ptr<Compiled>::expired)->lock();
    const int registers = largest(compiled->report, " registers"), warps = threads / gpu::warp_size;
    // Each quarter of a multiprocessor has 16,384 registers, and gives a thread a multiple of eight.
    const int fitting = 4 * (16384 / gpu::warp_size / ((registers + 7) / 8 * 8));
    fmt::print("{:>10}{:>6}{:>7}{:>6}{:>8.1f}", registers, largest(compiled->report, " bytes stack"),
               largest(compiled->report, " bytes spill stores"),
               std::min(fitting / warps, planned_blocks) * warps, seconds_);
    print_loads(compile_to_cubin(compiled->source, card_.architecture));
  }

 private:
  std::vector<std::weak_ptr<Compiled>> compiled_;
  double seconds_ = 0;
  Card card_{.name = "H100",
             .architecture = 90,
             .multiprocessors = 132,
             .clock_hz = 1.98e9,
             .double_lanes = 64,
             .free_bytes = size_t{78} << 30,
             .shared_bytes = size_t{227} << 10,
             .memory_bytes_per_second = 3.35e12,
             .cache_bytes = 50 << 20};
};

void report_chains(const Graph& graph, std::optional<int> team_size, std::optional<int> chains,
                   Precision precision) {
  const auto device = std::make_shared<ReportingDevice>();
  const ModelCost cost = ModelCost::of(emit_log_density(graph, Sharing::solo, true, precision));
  const GpuPlan plan =
      plan_for(cost, device->card(), {}, chains, team_size, team_size ? std::optional(false) : std::nullopt);
  const Kernel kernel = emit_log_density(graph, sharing_for(plan), true, precision);
  const SamplerKind& nuts = nuts_sampler();
  const size_t slots = static_cast<size_t>(kernel.value_slots) + kernel.adjoint_slots;
  const SharedMemory shared({nuts.chain_bytes, slots, nuts.vectors(10), kernel.inputs}, plan.team_size,
                            plan.shared_bytes);
  fmt::print("{:<12}{:>6}{:>8}{:>8}",
             fmt::format("{} {}", plan.is_batched ? "batched" : "team", plan.team_size), plan.chains,
             shared.holds_model ? "shared" : "global", shared.vectors);
  const auto backend = make_device_backend(device, kernel, nuts, plan);
  device->print(threads_per_block(plan.team_size), plan.resident_blocks);
}

void report_outputs(const Model& model) {
  fmt::print("{:<34}", "outputs");
  if (const std::optional<Graph> graph = model.trace_outputs()) {
    constexpr int most_blocks = 32;
    ReportingDevice device;
    const auto module = device.compile(outputs_source(emit_outputs(*graph)));
    device.print(gpu::output_threads, most_blocks);
  } else {
    fmt::print("  are interpreted on the host\n");
  }
}

void report(const char* path, std::span<char*> arguments) {
  if (std::string_view(path).ends_with(".cubin")) {
    fmt::print("{}\n", load_headings);
    return print_loads(read_bytes(path));
  }
  std::optional<int> chains;
  std::vector<std::string> known, kernels;
  for (const int size : team_sizes) known.push_back(std::to_string(size));
  known.emplace_back("outputs");
  DataSources sources;
  Precision precision = Precision::full;
  for (const std::string argument : arguments) {
    if (argument == "chosen" || std::ranges::count(known, argument) > 0) {
      kernels.push_back(argument);
    } else if (argument.starts_with("chains=")) {
      chains = std::max(std::stoi(argument.substr(argument.find('=') + 1)), 1);
    } else if (argument == "single") {
      precision = Precision::single;
    } else {
      sources.files.emplace_back(argument);
    }
  }
  const Program program = Program::from_file(path);
  const Model model(program, load_data(sources, program, [](const std::string&) {}).values, 1);
  const Graph graph = model.trace_log_density();
  fmt::print("kernel      chains   model vectors registers stack spills warps seconds{}\n", load_headings);
  for (const std::string& kernel : kernels.empty() ? known : kernels) {
    if (kernel == "outputs") {
      report_outputs(model);
    } else {
      report_chains(graph, kernel == "chosen" ? std::nullopt : std::optional(std::stoi(kernel)), chains,
                    precision);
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
