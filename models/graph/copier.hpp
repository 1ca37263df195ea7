// Copies part of one graph into another, at a cost in proportion to that part.
#pragma once

#include <functional>
#include <optional>
#include <unordered_map>

#include "models/graph/graph.hpp"

namespace warpfrog {

// The source may hold no array nodes. Copies go to the graph that is current.
class Copier {
 public:
  // A rule returns a node's replacement, or nothing to have it copied. `operands` are already copies.
  using Rule = std::function<std::optional<Real>(NodeId id, std::span<const Real> operands)>;
  // A filter says whether an operand is copied. One that is not copied reaches the rule as 0.
  using Filter = std::function<bool(const Primitive& primitive, std::size_t operand)>;

  // An input that the rule does not replace keeps its index.
  explicit Copier(const Graph& source, Rule rule = {}, Filter filter = {})
      : source_(source), rule_(std::move(rule)), filter_(std::move(filter)) {}

  // If `substitution` returns a value for a node, that replaces the node and its operands are not visited.
  using Substitution = std::function<std::optional<Real>(NodeId id)>;
  void stop_at(Substitution substitution) { substitution_ = std::move(substitution); }

  // Returns the copy of `x`. The rule may call this too.
  Real operator()(Real x);

 private:
  bool is_needed(NodeId id, std::size_t operand) const;
  bool is_copied(NodeId id);
  Real copy_node(NodeId id);

  const Graph& source_;
  Rule rule_;
  Filter filter_;
  Substitution substitution_;
  std::unordered_map<NodeId, Real> copies_;
};

// Gives the current graph the terms and the requirements of `source`, which `copy` must read.
void copy_density(const Graph& source, Copier& copy);

// Returns a graph with `count` of the source's outputs, and without its terms and requirements.
Graph select_outputs(const Graph& source, std::size_t first, std::size_t count);

}  // namespace warpfrog
