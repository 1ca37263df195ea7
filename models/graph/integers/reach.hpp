#pragma once

#include <map>
#include <vector>

#include "models/graph/graph.hpp"

namespace warpfrog {

// Which integer parameters reach each node. They are the inputs from `first_integer` on, and count from 0.
class IntegerReach {
 public:
  IntegerReach(const Graph& graph, int first_integer);

  // The number of x's set, which is 0 if it is empty. Throws UserError if the sets grow too large to hold.
  int of(Real x);

  // In ascending order.
  const std::vector<int>& set(int number) const { return sets_[number]; }

 private:
  int unite(const std::vector<int>& numbers);

  const Graph& graph_;
  std::vector<int> by_node_;  // -1 until it is asked for
  std::vector<std::vector<int>> sets_;
  std::map<std::vector<int>, int> unions_;
  std::size_t entries_ = 0;
};

}  // namespace warpfrog
