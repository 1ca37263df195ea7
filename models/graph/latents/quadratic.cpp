#include "models/graph/latents/quadratic.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "models/graph/copier.hpp"
#include "models/graph/operations.hpp"

namespace warpfrog::latents {
namespace {

class Splitter {
 public:
  Splitter(Graph& graph, std::span<const Graph::Term> terms, const std::vector<bool>& is_latent)
      : graph_(graph),
        dependence_(find_dependence(graph, is_latent)),
        only_inputs_(find_only_inputs(graph)),
        forms_(graph, terms, dependence_),
        weights_(graph.size()) {}

  // The weight of a node is the derivative of the density by it, as far as that is free of latents. Weights
  // pass down through sums and multiples, as adjoints do.
  Quadratic split(std::span<const Graph::Term> terms) && {
    for (const Graph::Term& term : terms) {
      if (term.condition.is_known()) {
        pass(term.value, {Monomial()}, {});
      } else if (dependence(term.value) != Dependence::none) {
        parts_[absent].push_back({term.value.id(), {Monomial()}, term.condition});
      }
    }
    for (NodeId id = static_cast<NodeId>(weights_.size()) - 1; id >= 0; --id) {
      if (weights_[id].empty()) continue;
      Form weight = std::move(weights_[id]);
      simplify(weight);
      dependence_[id] == Dependence::affine ? add_linear(id, weight) : split_node(id, weight);
    }
    // In ascending order, so that a recurrence is expanded a step at a time.
    for (auto product = products_.rbegin(); product != products_.rend(); ++product) add_product(*product);
    add_remainder();
    return std::move(result_);
  }

 private:
  // An exact part: `weight * left * right`, where `right` may be 1.
  struct Product {
    Real left, right;
    Form weight;
  };

  // A part of the remainder.
  struct Part {
    NodeId id;
    Form weight;
    Real condition = 1;
  };

  Dependence dependence(Real x) const { return dependence_of(dependence_, x); }

  void pass(Real x, const Form& weight, Monomial factor) {
    if (dependence(x) == Dependence::none) return;
    for (const Monomial& own : weight)
      weights_[x.id()].push_back(
          {absent, forms_.product(own.symbol, factor.symbol), own.number * factor.number});
  }

  void pass_times(Real x, const Form& weight, Real factor) {
    if (dependence(x) == Dependence::none) return;
    if (weight.size() != 1 || weight[0].symbol != absent) return pass(x, weight, forms_.coefficient(factor));
    pass(x, forms_.expand(factor), weight[0]);
  }

  void split_node(NodeId id, const Form& weight) {
    const Primitive& primitive = *graph_.node(id).primitive;
    const std::vector<Real> x(plain_operands(graph_, id).begin(), plain_operands(graph_, id).end());
    const auto is_affine = [&](std::size_t i) { return dependence(x[i]) == Dependence::affine; };
    const auto is_fixed = [&](std::size_t i) { return dependence(x[i]) == Dependence::none; };
    bool splits = multiplies(primitive);
    for (std::size_t i = 0; splits && i < x.size(); i += 2)
      splits = is_fixed(i) || is_fixed(i + 1) || (is_affine(i) && is_affine(i + 1));

    if (adds(primitive)) {
      for (std::size_t i = 0; i < x.size(); ++i) {
        pass(x[i], weight, {.number = is_negated(primitive, i) ? -1.0 : 1.0});
      }
    } else if (splits) {
      for (std::size_t i = 0; i < x.size(); i += 2) {
        const std::size_t fixed = is_fixed(i) ? i : i + 1;
        is_fixed(fixed) ? pass_times(x[fixed ^ 1], weight, x[fixed])
                        : products_.push_back({x[i], x[i + 1], weight});
      }
    } else if (&primitive == &operations::square && is_affine(0)) {
      products_.push_back({x[0], x[0], weight});
    } else if (&primitive == &operations::divide && is_fixed(1)) {
      pass(x[0], weight, forms_.reciprocal(x[1]));
    } else if (const Real side = finite_side(graph_, id); !side.is_known()) {
      pass(side, weight, {});
    } else {
      add_part(id, weight);
    }
  }

  // A function of one latent alone keeps the symbols of its weight, which gives a beta or a gamma prior its
  // dependence on the hyperparameters. Elsewhere they may cancel against others inside the function, as the
  // degrees of freedom of a Student's t do, so there a site has their mean effect.
  void add_part(NodeId id, const Form& weight) {
    if (only_inputs_[id] == several) return parts_[absent].push_back({id, weight});
    for (const Monomial& own : weight) parts_[own.symbol].push_back({id, {{.number = own.number}}});
  }

  void add_linear(NodeId id, const Form& weight) {
    const bool has_symbols = !weight.empty() && weight.back().symbol != absent;
    if (has_symbols && only_inputs_[id] == several) return add_part(id, weight);
    products_.push_back({Real::node(id), 1, weight});
  }

  // The index of its form, and its scale.
  std::pair<int, Symbol> form_of(Real x) {
    if (x.is_known()) return {0, absent};
    const auto [entry, is_new] = scaled_.try_emplace(x.id());
    if (!is_new) return entry->second;
    Forms::Scaled scaled = forms_.expand_scaled(x);
    result_.forms.push_back(std::move(scaled.form));
    return entry->second = {static_cast<int>(result_.forms.size()) - 1, scaled.scale};
  }

  void add_product(const Product& product, int fitted = absent) {
    const auto [left, left_scale] = form_of(product.left);
    const auto [right, right_scale] = form_of(product.right);
    const Symbol scale = forms_.product(left_scale, right_scale);
    for (const Monomial& own : product.weight)
      result_.factors.push_back({forms_.product(own.symbol, scale), left, right, own.number, fitted});
  }

  // Comparisons are held at their values, as all that is free of latents is. Functions of one latent share a
  // site.
  bool is_inside_remainder(NodeId id) const {
    if (id < graph_.inputs() || id >= std::ssize(dependence_) || dependence_[id] == Dependence::none)
      return false;
    return (dependence_[id] > Dependence::affine || only_inputs_[id] != several) &&
           operations::is_differentiable(*graph_.node(id).primitive);
  }

  // The nodes that some parts read, in ascending order.
  std::vector<NodeId> find_arguments(const std::vector<Part>& parts) {
    std::vector<NodeId> arguments, open;
    seen_by_.resize(graph_.size());
    const auto visit = [&](Real x) {
      if (x.is_known() || std::exchange(seen_by_[x.id()], &parts) == &parts) return;
      (is_inside_remainder(x.id()) ? open : arguments).push_back(x.id());
    };
    for (const Part& part : parts) {
      visit(Real::node(part.id));
      visit(part.condition);
      for (const Monomial& own : part.weight) visit(value_of(own.symbol));
    }
    while (!open.empty()) {
      const NodeId id = open.back();
      open.pop_back();
      std::ranges::for_each(graph_.operands(id), visit);
    }
    std::ranges::sort(arguments);
    return arguments;
  }

  // Each symbol's parts get inputs of their own, so that one gradient serves all sites.
  void add_remainder() {
    std::map<std::pair<Symbol, NodeId>, int> input_of;
    std::vector<std::pair<Symbol, NodeId>> inputs;
    for (const auto& [symbol, parts] : parts_) {
      for (const NodeId id : find_arguments(parts)) inputs.emplace_back(symbol, id);
    }
    const auto has_site = [&](const auto& input) {
      return input.second < std::ssize(dependence_) && dependence_[input.second] == Dependence::affine;
    };
    Remainder& remainder = result_.remainder;
    remainder.sites =
        static_cast<int>(std::stable_partition(inputs.begin(), inputs.end(), has_site) - inputs.begin());
    for (int k = 0; k < std::ssize(inputs); ++k) {
      input_of[inputs[k]] = k;
      if (k >= remainder.sites) continue;
      const auto [symbol, id] = inputs[k];
      add_product({Real::node(id), 1, {{absent, symbol, 1}}}, 2 * k);
      add_product({Real::node(id), Real::node(id), {{absent, symbol, -0.5}}}, 2 * k + 1);
    }

    remainder.arguments = Graph(graph_.inputs());
    const Graph::Scope in_arguments(remainder.arguments);
    Copier copy_argument(graph_);
    for (const auto& input : inputs) remainder.arguments.add_output(copy_argument(Real::node(input.second)));

    remainder.density = Graph(static_cast<int>(inputs.size()));
    const Graph::Scope in_density(remainder.density);
    for (const auto& group : parts_) {
      Copier copy(graph_);
      copy.stop_at([&](NodeId id) -> std::optional<Real> {
        if (is_inside_remainder(id)) return {};
        return Graph::input(input_of.at({group.first, id}));
      });
      for (const Part& part : group.second) {
        Real weight = 0;
        for (const Monomial& own : part.weight) weight += own.number * copy(value_of(own.symbol));
        remainder.density.add_term(select(copy(part.condition), weight * copy(Real::node(part.id)), 0));
      }
    }
  }

  Graph& graph_;
  const std::vector<Dependence> dependence_;
  const std::vector<NodeId> only_inputs_;
  Forms forms_;
  std::vector<Form> weights_;
  std::vector<Product> products_;
  // By the symbol that multiplies them.
  std::map<Symbol, std::vector<Part>> parts_;
  std::vector<const void*> seen_by_;
  std::unordered_map<NodeId, std::pair<int, Symbol>> scaled_;
  Quadratic result_;
};

}  // namespace

Quadratic split_density(Graph& graph, std::span<const Graph::Term> terms,
                        const std::vector<bool>& is_latent) {
  const Graph::Scope scope(graph);
  return Splitter(graph, terms, is_latent).split(terms);
}

}  // namespace warpfrog::latents
