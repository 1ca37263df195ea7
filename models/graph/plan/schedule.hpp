// Orders loops so that every slot is written before it is read.
#pragma once

#include <vector>

#include "models/graph/plan/loop.hpp"

namespace warpfrog::plan {

// Rows [begin, end) of a loop, none of which reads another.
struct Run {
  int loop, begin, end;
};

// One loop, or loops that read each other's rows, as in a GARCH model or a hidden Markov model.
struct Stage {
  std::vector<int> loops;
  std::vector<Run> runs;
  bool recurrent = false;
};

// Returns the loop that writes each node's slot, or -1 if none does.
std::vector<int> find_writers(const Dag& dag, const std::vector<Loop>& loops);

// Returns the stages in order, with the terms last. It also reorders the rows of recurrent loops.
std::vector<Stage> schedule(const Dag& dag, std::vector<Loop>& loops);

}  // namespace warpfrog::plan
