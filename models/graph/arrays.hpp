// Array nodes: a long vectorised statement is traced as one row, whose leaves are columns of a table.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "models/graph/graph.hpp"
#include "models/graph/series.hpp"

namespace warpfrog {

// Thrown where some rows of known numbers fail a requirement. The caller then goes row by row.
struct RowsDiffer {};

// Arithmetic on an array node gives an array node, except that columns of numbers are computed at once. The
// total of an array stays one node while it is only added and scaled, on its way to being a term. Any other
// use expands it into the ordinary nodes that tracing row by row would have made.
class Arrays {
 public:
  // The `rows` of a node that is linear in the total of some array.
  static constexpr int holds_total = -1;

  // Whether the current site should trace this many rows as one.
  bool suits(int rows);
  // While paused, nothing is traced as an array and totals are expanded.
  void pause() { ++pauses_; }
  void resume() { --pauses_; }

  // `column` and `gather` return a scalar if all rows are the same.
  Real column(Series<double> numbers);
  Real gather(std::span<const Real> source, std::vector<int> positions);

  Real total(Real row, int rows);
  std::vector<Real> expand(Real row, int rows);

  // Applies a primitive that has an array or a total among its operands.
  Real apply(const Primitive& primitive, std::span<const Real> operands);
  // Returns the operands with each total expanded into ordinary nodes.
  std::vector<Real> settle(std::span<const Real> operands);

  // The data of a column node, and the positions at which a gather node reads its operands.
  const Series<double>& numbers(NodeId id) const { return numbers_.at(id); }
  const Series<int>& positions(NodeId id) const { return positions_.at(id); }

  // Returns null unless `x` is a column node.
  const Series<double>* find_numbers(Real x) const;

 private:
  Real compute_column(const Primitive& primitive, std::span<const Real> operands, int rows);
  Real apply_to_source(const Primitive& primitive, std::span<const Real> operands, NodeId gather);
  bool gathers_alike(std::span<const Real> operands, NodeId& gather) const;
  Real add_gather(std::span<const Real> source, const Series<int>& positions);
  void expand_with_ancestors(NodeId id);
  std::vector<Real> expand_node(NodeId id);

  int pauses_ = 0;
  std::unordered_map<Site, int> uses_by_site_;
  std::unordered_map<NodeId, Series<double>> numbers_;
  std::unordered_map<NodeId, Series<int>> positions_;
  std::unordered_map<NodeId, std::vector<Real>> expanded_;
};

}  // namespace warpfrog
