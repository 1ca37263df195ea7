// The planner's view of a graph: chains of additions are flattened, the target is split into terms, and each
// requirement has joined a term.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "models/graph/graph.hpp"

namespace warpfrog::plan {

// The operands of a term are its value, then truth values that must hold. Nothing reads a term.
extern const Primitive term;
// A `constant` node holds a known number for a reader that can only take slots.
extern const Primitive constant;

// A sum of more operands than this is long: it splits into terms, or may become a loop of its own.
constexpr int short_sum = 8;

class Dag {
 public:
  struct Node {
    const Primitive* primitive;
    std::span<const Real> operands;
    Site site;
    // The number of rows of an array node or of a term of one, and otherwise 0.
    int rows;
  };

  explicit Dag(const Graph& graph);

  const Graph& graph() const { return *graph_; }
  NodeId size() const { return static_cast<NodeId>(nodes_.size()); }
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  bool is(Real x, const Primitive& primitive) const {
    return !x.is_known() && nodes_[x.id()].primitive == &primitive;
  }

  int rows(Real x) const { return x.is_known() ? 0 : nodes_[x.id()].rows; }

  // How many live nodes, terms and outputs read this node. It is 0 for a node that nothing needs.
  int uses(NodeId id) const { return uses_[id]; }
  const std::vector<NodeId>& outputs() const { return outputs_; }
  // The sum of the terms that are known.
  double known_total() const { return known_total_; }

  // The number of terms in a sum or of products in a dot product, and otherwise 0.
  int length(NodeId id) const;
  // Whether the node is a dot product in which two unknown values are multiplied.
  bool multiplies_slots(NodeId id) const;

 private:
  struct PendingTerm {
    Real value;
    Site site;
  };

  std::span<const Real> keep(std::span<const Real> operands);
  Real add(const Primitive& primitive, std::span<const Real> operands, Site site);
  Real add(const Primitive& primitive, std::initializer_list<Real> operands, Site site);
  void count_uses(std::span<const Real> roots);
  void choose_shortcuts(std::span<const Real> roots);
  double live_work() const;
  void flatten_additions();
  void flatten_chain(NodeId id, std::vector<int>& depths);
  std::vector<bool> find_long_sums() const;
  std::vector<PendingTerm> split_terms();
  std::vector<Real> add_terms(std::vector<PendingTerm> terms);
  bool reads_only_slots(NodeId id) const;
  void give_constants_slots();

  const Graph* graph_;
  std::vector<Node> nodes_;
  std::deque<std::vector<Real>> kept_;
  std::vector<int> uses_;
  std::vector<NodeId> outputs_;
  double known_total_ = 0;
};

}  // namespace warpfrog::plan
