// Rows that run the same code.
#pragma once

#include <span>
#include <vector>

#include "models/graph/plan/dag.hpp"

namespace warpfrog::plan {

// What one input of a loop's body is in each row: a node with a slot, or a number.
struct Column {
  std::vector<NodeId> nodes;
  std::vector<double> numbers;

  bool is_slot() const { return !nodes.empty(); }
  bool is_uniform() const;
};

struct Loop {
  enum class Kind {
    // Each row computes a slot by `body`.
    cone,
    // Each row adds its weight times `result` to the log density, if `holds`.
    term,
    // Each row is a long sum of slots times numbers, or of slots times slots.
    linear_sums,
    product_sums,
    block,
  };

  Kind kind = Kind::cone;
  // The node of each row.
  std::vector<NodeId> rows;

  // For cones and terms. Input k of the body is column k.
  Graph body{0};
  std::vector<Column> columns;
  Real result;
  Real holds = 1;
  // Empty where every weight is 1.
  std::vector<double> weights;

  int size() const { return static_cast<int>(rows.size()); }

  // Row i becomes what row order[i] was.
  void reorder(std::span<const int> order);

  template <class Visit>
  void for_each_read(const Dag& dag, int row, Visit visit) const {
    if (kind == Kind::cone || kind == Kind::term) {
      for (const Column& column : columns) {
        if (column.is_slot()) visit(column.nodes[row]);
      }
      return;
    }
    for (const Real x : dag[rows[row]].operands) {
      if (!x.is_known()) visit(x.id());
    }
  }
};

}  // namespace warpfrog::plan
