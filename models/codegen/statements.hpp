// Writes the nodes of a small graph as C++ statements.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "models/graph/graph.hpp"

namespace warpfrog::codegen {

// The headers of kernels/ that the source needs.
using Headers = std::set<std::string>;

// A node is written when it is first asked for, after what it reads.
class Statements {
 public:
  // Every name starts with `prefix`. Values before the loop have the type T, and those in it `row_type`.
  Statements(const Graph& graph, std::string prefix, Headers& headers, std::string_view row_type = "T");

  // Takes a node's value, a T, from `expression` instead of computing it. What depends only on `invariant`
  // nodes goes before the loop.
  void load(NodeId id, std::string expression, bool invariant = false);

  // These return an expression for `x`, as a number of the given type or as a mask.
  std::string number(Real x, std::string_view type = "T");
  std::string mask(Real x);

  std::string before_loop, in_loop;

 private:
  struct Entry {
    std::string loaded_from;
    bool written = false, invariant = false, is_mask = false;
  };

  std::string name(NodeId id) const;
  std::string_view type_of(NodeId id) const { return entries_[id].invariant ? "T" : row_type_; }
  std::string compute(NodeId id);
  void write(NodeId id);

  const Graph& graph_;
  std::string prefix_;
  Headers& headers_;
  std::string_view row_type_;
  std::vector<Entry> entries_;
};

}  // namespace warpfrog::codegen
