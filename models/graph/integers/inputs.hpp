#pragma once

#include "models/graph/real.hpp"

namespace warpfrog {

// The consecutive inputs of a graph that are integer parameters.
struct IntegerInputs {
  int first;
  int count;

  bool has(NodeId id) const { return id >= first && id < first + count; }
};

}  // namespace warpfrog
