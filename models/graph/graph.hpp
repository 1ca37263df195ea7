// The record of one run of a model: its nodes, and the terms, requirements and outputs that use them.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "host/support/error.hpp"
#include "models/graph/primitive.hpp"
#include "models/graph/real.hpp"

namespace warpfrog {

// A site identifies the source expression that is being traced. Nodes of one site are treated alike, so that
// they end up in one loop.
using Site = std::uint32_t;

class Arrays;
struct Block;

class Graph {
 public:
  // While it lives, arithmetic on this thread's Reals adds to `graph`.
  class Scope {
   public:
    explicit Scope(Graph& graph);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Graph* outer_;
  };

  struct Node {
    const Primitive* primitive;
    std::uint32_t first_operand;
    std::uint32_t operand_count;
    Site site;
    // This is 0 for an ordinary node. See models/graph/arrays.hpp for other values.
    int rows;
  };

  // `value` counts where `condition` holds.
  struct Term {
    Real value;
    Real condition;
    Site site;
  };

  static constexpr std::size_t max_operands = std::size_t{1} << 28;

  static constexpr int no_arrays = 1 << 30;

  // The inputs are the first nodes. A vectorised statement of `min_array_rows` or more is traced as one row.
  explicit Graph(int inputs, int min_array_rows = no_arrays);

  // Returns null if nothing is being traced.
  static Graph* current();

  int inputs() const { return inputs_; }
  static Real input(int index) { return Real::node(index); }

  Site site() const { return site_; }
  void set_site(Site site) { site_ = site; }

  // The condition under which the traced statement runs: a literal 1 outside branches on unknown numbers.
  Real condition() const { return condition_; }
  void set_condition(Real condition) { condition_ = condition; }

  // A term or requirement counts only under the current condition. The plan splits long sums itself.
  void add_term(Real value);
  void add_requirement(Real holds);
  void add_output(Real value) { outputs_.push_back(value); }

  // Keeps the first `terms` terms and the first `requirements` requirements, and drops the rest.
  void truncate(std::size_t terms, std::size_t requirements);

  // The sum of the terms so far.
  Real total();

  // Equal nodes are shared, unless an operand is data.
  Real add_node(const Primitive& primitive, std::span<const Real> operands);

  // Returns the id of the block node. The nodes of its results follow it.
  NodeId add_block(Block block, std::span<const Real> arguments);
  const Block& block(NodeId id) const { return *blocks_.at(id); }

  int min_array_rows() const { return min_array_rows_; }
  // The graph must have been made with a `min_array_rows` other than `no_arrays`.
  Arrays& arrays() const { return *arrays_; }
  int rows(Real x) const { return x.is_known() ? 0 : nodes_[x.id()].rows; }

  NodeId size() const { return static_cast<NodeId>(nodes_.size()); }
  const Node& node(NodeId id) const { return nodes_[id]; }
  std::span<const Real> operands(NodeId id) const {
    return {operands_.data() + nodes_[id].first_operand, nodes_[id].operand_count};
  }
  const std::vector<Term>& terms() const { return terms_; }
  const std::vector<Real>& requirements() const { return requirements_; }
  const std::vector<Real>& outputs() const { return outputs_; }

 private:
  friend class Arrays;

  struct Shared {
    std::uint32_t hash = 0;
    NodeId id = -1;
  };

  Shared& find_shared(std::uint32_t hash, const Primitive& primitive, std::span<const Real> operands);
  void grow_shared();
  bool computes(NodeId id, const Primitive& primitive, std::span<const Real> operands) const;
  NodeId append(const Primitive& primitive, std::span<const Real> operands, int rows = 0);

  int inputs_;
  int min_array_rows_;
  std::shared_ptr<Arrays> arrays_;
  bool has_arrays_ = false;
  Site site_ = 0;
  Real condition_ = 1;
  std::vector<Node> nodes_;
  std::vector<Real> operands_;
  // An equal node is looked for first as the first reader of its newest operand, and then in `shared_`.
  std::vector<NodeId> first_readers_;
  std::vector<Shared> shared_;
  std::size_t shared_count_ = 0;
  std::unordered_map<NodeId, std::shared_ptr<const Block>> blocks_;
  std::vector<Term> terms_;
  std::vector<Real> requirements_;
  std::vector<Real> outputs_;
};

// A point where `holds` is false is rejected. If that is certain already, this throws DomainError with the
// text that `describe()` returns, which must allow for numbers that are not known.
template <class Describe>
void require(Real holds, Describe describe) {
  if (holds.is_known() && holds.value() != 0) return;
  Graph* graph = Graph::current();
  if (holds.is_known() && (graph == nullptr || graph->condition().is_known())) throw DomainError(describe());
  graph->add_requirement(holds);
}

}  // namespace warpfrog
