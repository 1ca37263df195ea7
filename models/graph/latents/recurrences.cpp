#include "models/graph/latents/recurrences.hpp"

#include <algorithm>
#include <map>

#include "models/graph/copier.hpp"
#include "models/graph/latents/dependence.hpp"
#include "models/graph/latents/products.hpp"
#include "models/graph/operations.hpp"

namespace warpfrog::latents {
namespace {

// Nested groups are a few levels deep, and their precision is sparse as it is.
constexpr int least_length = 8;

// A state is an affine node of several latents, and the only such node that reads its innovation directly.
class Recurrences {
 public:
  Recurrences(const Graph& graph, const std::vector<bool>& is_latent)
      : graph_(graph),
        dependence_(find_dependence(graph, is_latent)),
        only_latents_(find_only_inputs(graph, is_latent)),
        state_of_(graph.inputs(), absent) {
    find_states();
    drop_short_ones();
  }

  bool is_empty() const { return innovation_of_.empty(); }

  Change change() const {
    Change change{Graph(graph_.inputs()), Graph(graph_.inputs()), Graph(graph_.inputs())};
    for (Graph* const graph : {&change.log_density, &change.undo}) {
      const Graph::Scope scope(*graph);
      Copier copy(graph_);
      copy.stop_at([&](NodeId id) { return in_states(id, copy); });
      std::vector<Real> log_jacobians;
      for (const auto& [state, innovation] : innovation_of_) {
        const Real slope = line(Real::node(state), innovation, copy).slope;
        begin_step(MapStep::centring);
        log_jacobians.push_back(-log(abs(slope)));
      }
      if (graph == &change.undo) {
        for (NodeId id = 0; id < graph_.inputs(); ++id) graph->add_output(copy(Real::node(id)));
        graph->add_output(sum(log_jacobians));
      } else {
        for (const Real term : log_jacobians) graph->add_term(term);
        copy_density(graph_, copy);
      }
    }
    const Graph::Scope scope(change.make);
    Copier copy(graph_);
    for (NodeId id = 0; id < graph_.inputs(); ++id)
      change.make.add_output(copy(Real::node(state_of_[id] == absent ? id : state_of_[id])));
    return change;
  }

 private:
  struct Line {
    Real offset, slope;
  };

  bool is_affine(Real x) const { return dependence_of(dependence_, x) == Dependence::affine; }

  // An innovation is found by dividing by its coefficient, so that must be finite and not 0 wherever the
  // density is. A function without kinks is 0 almost nowhere, unless data make a factor 0.
  void find_states() {
    const std::vector<bool> always_counts = find_always_counting(graph_, graph_.terms());
    std::vector<bool> has_kink(graph_.size()), is_zero(graph_.size());
    const auto is_nil = [&](Real x) -> bool { return x.is_known() ? x.value() == 0 : is_zero[x.id()]; };
    for (NodeId id = graph_.inputs(); id < graph_.size(); ++id) {
      const Primitive& primitive = *graph_.node(id).primitive;
      has_kink[id] =
          !operations::is_differentiable(primitive) || primitive.discards || primitive.code == "abs";
      const bool joins = is_affine(Real::node(id)) && only_latents_[id] == several;
      const std::span<const Real> operands = plain_operands(graph_, id);
      is_zero[id] = multiplies(primitive) || &primitive == &operations::divide;
      for (std::size_t i = 0; i < operands.size(); ++i) {
        const Real x = operands[i];
        const bool vanishes = is_nil(x) || (multiplies(primitive) && is_nil(operands[i ^ 1]));
        if (i % 2 == 0 && !vanishes) is_zero[id] = false;
        if (x.is_known()) continue;
        has_kink[id] = has_kink[id] || has_kink[x.id()];
        if (!joins || only_latents_[x.id()] < 0) continue;
        NodeId& state = state_of_[only_latents_[x.id()]];
        state = state == absent && !vanishes ? id : several;
      }
    }
    for (NodeId latent = graph_.inputs() - 1; latent >= 0; --latent) {
      const NodeId state = state_of_[latent];
      if (state >= 0 && always_counts[state] && !has_kink[state]) innovation_of_.emplace(state, latent);
    }
  }

  void drop_short_ones() {
    // By node: the most states on a path of affine nodes to it, and from it.
    std::vector<int> before(graph_.size()), after(graph_.size());
    for (NodeId id = graph_.inputs(); id < graph_.size(); ++id) {
      if (!is_affine(Real::node(id))) continue;
      for (const Real x : plain_operands(graph_, id)) {
        if (is_affine(x)) before[id] = std::max(before[id], before[x.id()]);
      }
      before[id] += innovation_of_.contains(id);
    }
    for (NodeId id = graph_.size() - 1; id >= graph_.inputs(); --id) {
      if (!is_affine(Real::node(id))) continue;
      for (const Real x : plain_operands(graph_, id)) {
        if (is_affine(x)) after[x.id()] = std::max(after[x.id()], after[id] + innovation_of_.contains(id));
      }
    }
    std::erase_if(innovation_of_,
                  [&](const auto& own) { return before[own.first] + after[own.first] < least_length; });
    std::ranges::fill(state_of_, absent);
    for (const auto& [state, innovation] : innovation_of_) state_of_[innovation] = state;
  }

  std::optional<Real> in_states(NodeId id, Copier& copy) const {
    if (innovation_of_.contains(id)) return Graph::input(innovation_of_.at(id));
    if (id >= graph_.inputs() || state_of_[id] == absent) return {};
    const Line own = line(Real::node(state_of_[id]), id, copy);
    begin_step(MapStep::centring);
    return (Graph::input(id) - own.offset) / own.slope;
  }

  // A state, or a node between it and its innovation, as a function of that innovation.
  Line line(Real node, NodeId innovation, Copier& copy) const {
    if (node.id() == innovation) return {0, 1};
    const auto reads = [&](Real x) { return !x.is_known() && only_latents_[x.id()] == innovation; };
    const Primitive& primitive = *graph_.node(node.id()).primitive;
    const std::span<const Real> x = plain_operands(graph_, node.id());
    Line total{0, 0};
    for (std::size_t i = 0; i < x.size(); i += adds(primitive) ? 1 : 2) {
      const std::size_t own = !adds(primitive) && reads(x[i + 1]) ? i + 1 : i;
      const Line part = reads(x[own]) ? line(x[own], innovation, copy) : Line{copy(x[own]), 0};
      const Real other = adds(primitive) ? Real(1) : copy(x[own ^ 1]);
      begin_step(MapStep::centring);
      const Real factor = &primitive == &operations::divide ? inv(other) : other;
      const auto add = [&](Real& sum, Real value) {
        if (!value.is_literal(0))
          sum = is_negated(primitive, i) ? sum - factor * value : sum + factor * value;
      };
      add(total.offset, part.offset);
      add(total.slope, part.slope);
    }
    return total;
  }

  const Graph& graph_;
  const std::vector<Dependence> dependence_;
  const std::vector<NodeId> only_latents_;
  std::vector<NodeId> state_of_;  // by input
  std::map<NodeId, NodeId> innovation_of_;
};

}  // namespace

std::optional<Change> centre_recurrences(const Graph& log_density, const std::vector<bool>& is_latent) {
  const Recurrences recurrences(log_density, is_latent);
  if (recurrences.is_empty()) return {};
  return recurrences.change();
}

}  // namespace warpfrog::latents
