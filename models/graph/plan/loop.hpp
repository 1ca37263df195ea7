// A loop is a set of rows that run the same code.
#pragma once

#include <span>
#include <vector>

#include "models/graph/plan/dag.hpp"
#include "models/graph/series.hpp"

namespace warpfrog::plan {

// What one input of a loop's body is in each row: a node with a slot, a number, or a wide matrix's product.
struct Column {
  Series<NodeId> nodes;
  Series<double> numbers;

  // A product column is the sum of matrix[k] * coefficients[k] over k.
  std::vector<Series<double>> matrix;
  std::vector<NodeId> coefficients;
  // Whether the product is so narrow that a team might unroll it instead. See narrow_products.hpp.
  bool is_narrow = false;

  bool is_slot() const { return !nodes.empty(); }
  bool is_number() const { return !numbers.empty(); }
  bool is_uniform() const { return nodes.is_uniform() || numbers.is_uniform(); }
  std::span<const NodeId> sources() const { return is_slot() ? nodes.entries() : coefficients; }
  bool operator==(const Column&) const = default;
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
  int size = 0;
  // The node of each row. For terms, arrays and compression can make this differ in length from `size`.
  std::vector<NodeId> rows;

  // Only loops of cones and of terms have a body. Its input k is column k.
  Graph body{0};
  std::vector<Column> columns;
  Real result;
  Real holds = 1;
  // The weight of each row. It is empty if every weight is 1.
  std::vector<double> weights;

  bool has_body() const { return kind == Kind::cone || kind == Kind::term; }

  // Row i becomes what row order[i] was.
  void reorder(std::span<const int> order);

  template <class Visit>
  void for_each_read(const Dag& dag, int row, Visit visit) const {
    if (has_body()) {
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
