// What each rank tells rank 0 at the start, and whether they then make one run.
#pragma once

#include <string>
#include <vector>

#include "host/backends/ranks/launcher.hpp"
#include "host/backends/ranks/ranks.hpp"
#include "host/backends/ranks/resources.hpp"
#include "host/backends/shards/shard.hpp"

namespace warpfrog {

struct Introduction {
  std::string build;
  std::string arguments;
  std::string folder;
  std::string fit;  // the absolute path of the fit that it would write, or empty
  bool sees_inputs = false;
  Place place;
  Cores unbound_cores;  // the job's cores, if the launcher bound this rank unasked

  static Introduction of_this_process(const Command& command, const Launcher& launcher);

  Message packed() const;
  // If the message is from another build, this reads only the build and the machine.
  static Introduction unpack(const Message& packed, const std::string& own_build);
};

// False if each rank has a run of its own. Throws if the ranks can neither share a run nor keep apart.
bool are_one_run(const std::vector<Introduction>& ranks);

}  // namespace warpfrog
