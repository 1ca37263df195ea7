#pragma once

#include <map>
#include <vector>

#include "models/graph/graph.hpp"
#include "models/graph/integers/inputs.hpp"

namespace warpfrog {

// Which integer parameters reach each node. They count from 0.
class IntegerReach {
 public:
  IntegerReach(const Graph& graph, IntegerInputs integers);

  // Returns the number of x's set of integers, or 0 if it is empty. Throws UserError if sets grow too large.
  int of(Real x);

  // Returns the integers of a set in ascending order.
  const std::vector<int>& set(int number) const { return sets_[number]; }

 private:
  int unite(const std::vector<int>& numbers);

  const Graph& graph_;
  std::vector<int> by_node_;  // each node's set number, or -1 until it is asked for
  std::vector<std::vector<int>> sets_;
  std::map<std::vector<int>, int> unions_;
  std::size_t entries_ = 0;
};

}  // namespace warpfrog
