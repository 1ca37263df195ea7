#include "models/graph/latents/choice.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "models/graph/latents/dependence.hpp"
#include "models/graph/operations.hpp"

namespace warpfrog::latents {
namespace {

// Each variable costs a pass over the graph. A model with more has mostly scalars, which are seldom latents.
constexpr std::size_t most_candidates = 48;

// A smaller variable that sets the scale of observations is worth more as a hyperparameter.
constexpr int least_size_to_scale_data = 8;

struct Candidate {
  int first, size;
  bool is_unbounded;
  bool is_hierarchical = false;  // if it were the only latent
};

bool is_unbounded(const Support& parameter) {
  const auto is_infinite = [](double bound) { return std::isinf(bound); };
  return !parameter.is_tied && std::ranges::all_of(parameter.lower, is_infinite) &&
         std::ranges::all_of(parameter.upper, is_infinite);
}

class Chooser {
 public:
  Chooser(const Graph& graph, std::span<const Support> parameters)
      : graph_(graph), is_live_(graph.size()), is_in_container_(graph.inputs()) {
    for (const Graph::Term& term : graph.terms()) {
      if (!term.value.is_known()) is_live_[term.value.id()] = true;
    }
    mark_ancestors(graph, is_live_);
    int first = 0;
    for (const Support& parameter : parameters) {
      std::fill_n(is_in_container_.begin() + first, parameter.free_size, parameter.free_size > 1);
      if (parameter.free_size > 0)
        candidates_.push_back({first, parameter.free_size, is_unbounded(parameter)});
      for (int i = 0; i < parameter.free_size; ++i)
        is_logit_.push_back(!parameter.is_tied && std::isfinite(parameter.upper[i] - parameter.lower[i]));
      first += parameter.free_size;
    }
  }

  std::optional<Choice> choose() {
    const std::vector<bool> nothing(graph_.inputs());
    sort_candidates();
    candidates_.resize(std::min(candidates_.size(), most_candidates));
    for (Candidate& candidate : candidates_)
      candidate.is_hierarchical = !find_hierarchy(find_dependence(graph_, with(nothing, candidate))).empty();
    if (std::ranges::none_of(candidates_, &Candidate::is_hierarchical)) return {};
    sort_candidates();

    Choice choice{nothing, std::vector<bool>(graph_.size()), is_logit_};
    std::vector<Dependence> before(graph_.size());
    for (const Candidate& candidate : candidates_) {
      std::vector<bool> is_latent = with(choice.is_latent, candidate);
      std::vector<Dependence> after = find_dependence(graph_, is_latent);
      if (!may_join(candidate, before, after)) continue;
      choice.is_latent = std::move(is_latent);
      before = std::move(after);
    }

    const std::vector<NodeId> links = find_hierarchy(before);
    if (links.empty()) return {};
    for (const NodeId id : links) choice.is_hyperparameter[id] = true;
    mark_ancestors(graph_, choice.is_hyperparameter);
    choice.is_hyperparameter.resize(graph_.inputs());
    for (int i = 0; i < graph_.inputs(); ++i)
      choice.is_hyperparameter[i] = choice.is_hyperparameter[i] && !choice.is_latent[i];
    return choice;
  }

 private:
  // What a node that depends on latents is made from.
  struct Traits {
    bool has_hyperparameter = false;
    bool is_residual = false;  // data was added to it or taken from it, as in a likelihood
    bool has_container = false;
  };

  // Coefficients come before their local scales, which are as many. Among equals, the later comes first,
  // since programs tend to declare hyperparameters early.
  void sort_candidates() {
    std::ranges::sort(candidates_, std::greater(), [](const Candidate& candidate) {
      return std::tuple(candidate.size, candidate.is_unbounded, candidate.is_hierarchical, candidate.first);
    });
  }

  static std::vector<bool> with(std::vector<bool> is_latent, const Candidate& candidate) {
    std::fill_n(is_latent.begin() + candidate.first, candidate.size, true);
    return is_latent;
  }

  // An observation of 0 counts only through the others of its statement, since a prior's mean may be data
  // too.
  std::set<Site> find_sites_that_add_data() const {
    const auto is_data = [&](Real x) {
      return x.is_known() ? !x.is_literal() && x.value() != 0
                          : graph_.node(x.id()).primitive == &operations::column;
    };
    std::set<Site> sites;
    for (NodeId id = graph_.inputs(); id < graph_.size(); ++id) {
      if (adds(*graph_.node(id).primitive) && std::ranges::any_of(graph_.operands(id), is_data))
        sites.insert(graph_.node(id).site);
    }
    return sites;
  }

  bool adds_data(NodeId id) const {
    const auto is_data = [&](Real x) {
      return x.is_known() ? !x.is_literal() : graph_.node(x.id()).primitive == &operations::column;
    };
    return adds(*graph_.node(id).primitive) && std::ranges::any_of(graph_.operands(id), is_data) &&
           sites_that_add_data_.contains(graph_.node(id).site);
  }

  std::vector<Traits> find_traits(const std::vector<Dependence>& by_node) const {
    std::vector<Traits> traits(graph_.size());
    for (NodeId id = 0; id < graph_.size(); ++id) {
      Traits& own = traits[id];
      if (id < graph_.inputs())
        own = {by_node[id] == Dependence::none, false,
               by_node[id] != Dependence::none && is_in_container_[id]};
      own.is_residual =
          (by_node[id] == Dependence::affine || by_node[id] == Dependence::separable) && adds_data(id);
      for (const Real x : plain_operands(graph_, id)) {
        if (x.is_known()) continue;
        own.has_hyperparameter |= traits[x.id()].has_hyperparameter;
        own.is_residual |= traits[x.id()].is_residual;
        own.has_container |= traits[x.id()].has_container;
      }
    }
    return traits;
  }

  // The nodes by which hyperparameters reach latents other than through a residual: what multiplies a
  // function of a container's elements, and the standardised value in any normal prior. A scale of residuals
  // counts too if the latents could make them all vanish.
  std::vector<NodeId> find_hierarchy(const std::vector<Dependence>& by_node) const {
    const std::vector<Traits> traits = find_traits(by_node);
    std::vector<NodeId> links;
    std::map<NodeId, int> residuals_of;
    const auto scales = [&](Real scale, Real x) {
      if (scale.is_known() || x.is_known() || by_node[scale.id()] != Dependence::none) return;
      if (!traits[scale.id()].has_hyperparameter || !traits[x.id()].has_container) return;
      if (traits[x.id()].is_residual) {
        residuals_of[scale.id()] += std::max(graph_.rows(x), 1);
      } else {
        links.push_back(scale.id());
      }
    };
    for (NodeId id = graph_.inputs(); id < graph_.size(); ++id) {
      if (!is_live_[id] || by_node[id] == Dependence::none) continue;
      const Primitive& primitive = *graph_.node(id).primitive;
      const std::span<const Real> x = graph_.operands(id);
      for (std::size_t i = 0; multiplies(primitive) && i < x.size(); ++i) scales(x[i], x[i ^ 1]);
      if (&primitive == &operations::divide) scales(x[1], x[0]);
      const bool squares =
          &primitive == &operations::square || (multiplies(primitive) && identical(x[0], x[1]));
      if (squares && dependence_of(by_node, x[0]) == Dependence::affine &&
          traits[x[0].id()].has_hyperparameter && !traits[x[0].id()].is_residual)
        links.push_back(x[0].id());
    }
    const auto latents = std::ranges::count(std::span(by_node).first(graph_.inputs()), Dependence::affine);
    for (const auto& [scale, residuals] : residuals_of) {
      if (residuals > 1 && residuals <= latents) links.push_back(scale);
    }
    return links;
  }

  // A variable may not bend what was affine, nor be a factor of what depends on latents. But one with a
  // hierarchy of its own may do either to residuals, as a volatility does, and those may then take any more.
  bool may_join(const Candidate& candidate, const std::vector<Dependence>& before,
                const std::vector<Dependence>& after) const {
    const bool may_scale_data = candidate.is_hierarchical && candidate.size >= least_size_to_scale_data;
    const std::vector<Traits> old_traits = find_traits(before), traits = find_traits(after);
    for (NodeId id = graph_.inputs(); id < graph_.size(); ++id) {
      if (!is_live_[id] || before[id] == Dependence::none || after[id] <= before[id]) continue;
      if (may_scale_data && after[id] == Dependence::separable) continue;
      const bool is_residual = old_traits[id].is_residual || traits[id].is_residual;
      if (!is_residual || !(may_scale_data || before[id] != Dependence::affine)) return false;
    }
    return true;
  }

  const Graph& graph_;
  std::vector<bool> is_live_, is_in_container_, is_logit_;
  const std::set<Site> sites_that_add_data_ = find_sites_that_add_data();
  std::vector<Candidate> candidates_;
};

}  // namespace

std::optional<Choice> choose_latents(const Graph& log_density, std::span<const Support> parameters) {
  return Chooser(log_density, parameters).choose();
}

}  // namespace warpfrog::latents
