// Turns a callback into a graph of its own, which a solver can run many times.
#pragma once

#include <span>
#include <vector>

#include "models/graph/graph.hpp"
#include "models/graph/solvers.hpp"

namespace warpfrog {

// False for a known number and for a node, such as a comparison, whose derivative is always zero.
bool has_derivative(Real x);

// One run of a callback on placeholders, in the current graph, which must exist.
class TracedCallback {
 public:
  // The terms and requirements that `callback` adds are taken out of the graph again.
  TracedCallback(int arguments, const VectorFunction& callback);

  // Whether the callback may meet a fault, and whether it may reach a `print`.
  bool may_fault() const { return may_fault_; }
  bool may_print() const { return may_print_; }

  const std::vector<Real>& results() const { return results_; }
  Real placeholder(int index) const { return Real::node(first_ + index); }

  // The layout of `graph` is that of kernels/solvers/function.hpp.
  struct Body {
    Graph graph;
    // The values that the body reads from the enclosing trace. The first `parameters` have derivatives.
    std::vector<Real> captured;
    int values, variables, parameters;
  };

  // The first arguments are the variables, one for each of `varies`, and no partial is taken where that is
  // false. With `feeds_back`, variable i varies too if result i does. A failed requirement makes the first
  // result NaN.
  Body extract(std::vector<bool> varies, bool feeds_back = false) const;

 private:
  bool is_inside(Real x) const { return !x.is_known() && x.id() >= first_ && inside_[x.id() - first_]; }
  std::vector<NodeId> find_needed(std::span<const Real> roots) const;

  Graph& outer_;
  NodeId first_;
  int arguments_;
  std::vector<Real> results_, requirements_;
  bool may_fault_ = false, may_print_ = false;
  // For each node from `first_` on, whether it depends on a placeholder.
  std::vector<bool> inside_;
};

}  // namespace warpfrog
