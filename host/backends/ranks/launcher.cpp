#include "host/backends/ranks/launcher.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <string_view>

#include "host/support/error.hpp"

namespace warpfrog {
namespace {

using Words = std::vector<std::string>;

struct Variables {
  const char* launcher;
  const char* rank;
  const char* size;
};

// Slurm is tried last, as mpirun may run inside its step. A batch script has SLURM_NTASKS, but is no step.
constexpr Variables open_mpi{"mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"};
constexpr Variables hydra{"mpiexec", "PMI_RANK", "PMI_SIZE"};
constexpr Variables slurm{"srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS"};

Words read_process(int process, std::string_view file, char separator) {
  std::ifstream stream(fmt::format("/proc/{}/{}", process, file));
  Words words;
  for (std::string word; std::getline(stream, word, separator);) words.push_back(word);
  return words;
}

int parent_of(int process) {
  constexpr std::string_view key = "PPid:";
  for (const std::string& line : read_process(process, "status", '\n')) {
    if (line.starts_with(key)) return std::stoi(line.substr(key.size()));
  }
  return 0;
}

// Returns this process and its ancestors, up to the one that the launcher started.
std::vector<int> lineage(const Variables& variables) {
  const std::string mark = fmt::format("{}={}", variables.rank, std::getenv(variables.rank));
  std::vector<int> processes = {getpid()};
  for (int next = getppid(); std::ranges::count(read_process(next, "environ", '\0'), mark) > 0;
       next = parent_of(next)) {
    processes.push_back(next);
  }
  return processes;
}

bool uses_mpi(int process) {
  return std::ranges::any_of(read_process(process, "maps", '\n'), [](const std::string& line) {
    return line.find("/libmpi") != std::string::npos;
  });
}

// Whether the launcher ran this command, directly or through a wrapper such as `time` or a profiler.
bool was_told_to_run(const std::vector<int>& processes, const Words& arguments) {
  const Words command = read_process(processes.back(), "cmdline", '\0');
  return std::mismatch(arguments.rbegin(), arguments.rend(), command.rbegin(), command.rend()).first ==
         arguments.rend();
}

// Open MPI 4 passes its options on as variables, and Open MPI 5 does not.
bool was_asked_to_bind(int launcher) {
  constexpr std::array variables = {
      "OMPI_MCA_hwloc_base_binding_policy", "OMPI_MCA_hwloc_base_cpu_list",
      "OMPI_MCA_hwloc_base_cpu_set",        "OMPI_MCA_orte_rankfile",
      "OMPI_MCA_rmaps_base_mapping_policy", "PRTE_MCA_hwloc_default_binding_policy"};
  constexpr std::array<std::string_view, 7> options = {
      "bind-to", "map-by", "cpu-set", "cpu-list", "rankfile", "cpus-per-proc", "cpus-per-rank"};
  const auto is_option = [&](std::string_view word) {
    return word.starts_with('-') &&
           std::ranges::any_of(options, [&](std::string_view option) { return word.find(option) <= 2; });
  };
  return std::ranges::any_of(variables, [](const char* name) { return std::getenv(name) != nullptr; }) ||
         std::ranges::any_of(read_process(launcher, "cmdline", '\0'), is_option);
}

std::optional<bool> users_word() {
  const char* variable = std::getenv("WARPFROG_MPI");
  const std::string_view text = variable ? variable : "";
  if (text.empty()) return {};
  if (text == "0" || text == "1") return text == "1";
  throw UserError(fmt::format("WARPFROG_MPI is '{}', but must be 0 or 1", text));
}

}  // namespace

std::optional<Launcher> find_launcher(const Words& arguments) {
  for (const Variables* variables : {&open_mpi, &hydra, &slurm}) {
    const char* rank = std::getenv(variables->rank);
    const char* size = std::getenv(variables->size);
    if (!rank || !size) continue;
    const std::vector<int> processes = lineage(*variables);
    const std::optional<bool> joins = users_word();
    if (!joins.value_or(std::none_of(processes.begin() + 1, processes.end(), uses_mpi))) return {};
    const int launcher = parent_of(processes.back());
    return Launcher{.name = variables->launcher,
                    .rank = std::atoi(rank),
                    .size = std::atoi(size),
                    .is_scripted = !joins && !was_told_to_run(processes, arguments),
                    .serves_mpi = variables != &slurm || std::getenv("PMIX_RANK") != nullptr,
                    .default_binder = variables == &open_mpi && !was_asked_to_bind(launcher) ? launcher : 0};
  }
  return {};
}

}  // namespace warpfrog
