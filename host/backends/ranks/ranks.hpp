// The processes of an MPI job. Rank 0 carries out the command as a lone process would, and the others only
// run chains for it, so they read and write no files.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace warpfrog {

// Ranks compare their commands, to tell one run on many ranks from many runs that were started together.
struct Command {
  std::vector<std::string> arguments;
  std::function<std::filesystem::path()> fit;  // the path of the fit that it would write, or empty
  std::function<void(const std::string&)> note;
};

// Call it before any parallel work. On a rank that only runs chains, it returns when rank 0 dismisses it,
// with the exit status. Anywhere else it returns nothing at once, or throws if the ranks cannot work
// together.
std::optional<int> join_ranks(const Command& command);

// Call it last, once all is printed, and whether or not `join_ranks` threw.
void dismiss_ranks(int status);

}  // namespace warpfrog
