#include "host/backends/cuda/source.hpp"

#include <fmt/core.h>

#include "kernels/tasks/all.hpp"

namespace warpfrog {
namespace {

constexpr std::string_view sweep_member = R"(  template <class... Arguments>
  WF_INLINE static double sweep(const Arguments&... arguments) { return sweep_integers<double>(arguments...); }
)";

std::string with_model(const Kernel& kernel, std::string_view function, std::string_view entry) {
  return fmt::format(R"({}
namespace warpfrog::gpu {{
struct Model {{
  template <class... Arguments>
  WF_INLINE static double call(const Arguments&... arguments) {{ return {}<double>(arguments...); }}
  static constexpr int phases = {};
  static constexpr bool has_integers = {};
  static constexpr bool has_constants = {};
{}}};
{}
}}
)",
                     kernel.source, function, kernel.phases(), kernel.integers > 0, kernel.constants > 0,
                     kernel.integers > 0 ? sweep_member : "", entry);
}

std::string include(std::string_view header) { return fmt::format("#include \"{}\"\n", header); }

}  // namespace

std::string chains_source(const Kernel& log_density, const SamplerKind& sampler, int team_size,
                          bool model_is_shared, int resident_blocks) {
  const std::string regime = team_size == 1 ? "ThreadPerChain" : fmt::format("TeamPerChain<{}>", team_size);
  const std::string entry = fmt::format(
      "WF_BOUNDED_KERNEL({0}, {1}::threads, {4}, ChainArguments, (run_chains<{1}, {2}, {3}, Model>))",
      kernel_name, regime, model_is_shared, sampler.type, resident_blocks);
  return include("kernels/cuda/chains.hpp") + include(sampler.header) +
         with_model(log_density, "log_density", entry);
}

std::string outputs_source(const Kernel& outputs) {
  const std::string entry =
      fmt::format("WF_KERNEL({}, output_threads, OutputArguments, run_outputs<Model>)", kernel_name);
  return include("kernels/cuda/outputs.hpp") + with_model(outputs, "write_outputs", entry);
}

std::string tasks_source() {
#define WF_TASK_SOURCE(name, Task) "WF_TASK_KERNEL(" #name ", " #Task ")\n"
  return include("kernels/cuda/tasks.hpp") +
         "namespace warpfrog::gpu {\n" WF_FOR_EACH_TASK(WF_TASK_SOURCE) "}\n";
}

std::string joint_source(const std::string& source) { return "#define WF_JOINT\n" + source; }

}  // namespace warpfrog
