// Whether mpirun or its like started this process, as far as can be told without MPI.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace warpfrog {

struct Launcher {
  std::string name;
  int rank = 0;
  int size = 0;
  bool is_scripted = false;  // the launcher started a script, which may or may not mean this as a rank
  bool serves_mpi = true;
  // The launcher's process id if it bound the ranks unasked, or else 0. Its cores are the job's cores here.
  int default_binder = 0;
};

// `arguments` are this process's, without its name. A process that a rank of some MPI program started
// inherits the launcher's variables, but is no rank. WARPFROG_MPI overrides the judgement.
std::optional<Launcher> find_launcher(const std::vector<std::string>& arguments);

}  // namespace warpfrog
