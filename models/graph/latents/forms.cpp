#include "models/graph/latents/forms.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>
#include <tuple>

#include "models/graph/operations.hpp"

namespace warpfrog::latents {
namespace {

// Up to this many products give a latent's coefficient as several monomials, which many rows can share. More
// are added up in a node, or a triangular solve would double them at each step.
constexpr std::size_t most_separate_products = 2;

// Products nest this deep only in a recurrence, and each level takes a frame of the stack.
constexpr int deepest_product = 400;

// In monomials: enough for a Gaussian process of 200 points, and a few visits to each node.
constexpr std::size_t least_budget = 4'000'000, budget_per_node = 16;

enum FormSite : Site { symbol_product_site = first_map_site, symbol_sum_site, symbol_guard_site };

}  // namespace

void simplify(Form& form) {
  const auto key = [](const Monomial& m) { return std::pair(m.latent, m.symbol); };
  std::ranges::stable_sort(form, {}, key);
  std::size_t size = 0;
  for (const Monomial monomial : form) {
    if (size > 0 && key(form[size - 1]) == key(monomial)) {
      form[size - 1].number += monomial.number;
    } else {
      form[size++] = monomial;
    }
  }
  form.resize(size);
  std::erase_if(form, [](const Monomial& m) { return m.number == 0; });
}

std::ptrdiff_t count_latents(const Form& form) {
  std::ptrdiff_t count = 0;
  for (std::size_t i = 0; i < form.size(); ++i)
    count += form[i].latent != (i == 0 ? absent : form[i - 1].latent) ? 1 : 0;
  return count;
}

Forms::Forms(Graph& graph, std::span<const Graph::Term> terms, const std::vector<Dependence>& dependence)
    : graph_(graph),
      dependence_(dependence),
      always_counts_(find_always_counting(graph, terms)),
      budget_(least_budget + budget_per_node * graph.size()) {}

void Forms::spend(std::size_t work) {
  if (work > budget_) throw TooDense();
  budget_ -= work;
}

// A node on one side of a branch may be NaN while the other is taken. It must not spoil the map there.
Symbol Forms::symbol_of(NodeId id) {
  if (id < graph_.inputs() || always_counts_[id]) return id;
  graph_.set_site(symbol_guard_site);
  return select(abs(Real::node(id)) < HUGE_VAL, Real::node(id), 1).id();
}

Symbol Forms::product(Symbol a, Symbol b) {
  if (a == absent || b == absent) return std::max(a, b);
  graph_.set_site(symbol_product_site);
  return (Real::node(std::min(a, b)) * Real::node(std::max(a, b))).id();
}

Monomial Forms::coefficient(Real x) {
  if (x.is_known()) return {.number = x.value()};
  if (const auto found = coefficients_.find(x.id()); found != coefficients_.end()) return found->second;
  const Form form = expand(x);
  return coefficients_[x.id()] = form.size() == 1 ? form[0] : Monomial{.symbol = symbol_of(x.id())};
}

Monomial Forms::reciprocal(Real x) {
  const Monomial divisor = coefficient(x);
  graph_.set_site(symbol_product_site);
  return {.symbol = divisor.symbol == absent ? absent : inv(Real::node(divisor.symbol)).id(),
          .number = 1 / divisor.number};
}

// Nodes are taken from the last down, so each is visited once, with the sum of the numbers that it is under.
Form Forms::expand(Real x) {
  Form form;
  std::priority_queue<std::pair<NodeId, double>> open;
  const auto visit = [&](Real operand, double number) {
    operand.is_known() ? form.push_back({.number = number * operand.value()})
                       : open.emplace(operand.id(), number);
  };
  for (visit(x, 1); !open.empty();) {
    const NodeId id = open.top().first;
    double number = 0;
    for (; !open.empty() && open.top().first == id; open.pop()) number += open.top().second;
    const Primitive& primitive = *graph_.node(id).primitive;
    const std::span<const Real> y = plain_operands(graph_, id);
    spend(1 + y.size() / 4);
    bool has_known_factors = multiplies(primitive);
    for (std::size_t i = 0; has_known_factors && i < y.size(); i += 2)
      has_known_factors = y[i].is_known() || y[i + 1].is_known();

    if (adds(primitive)) {
      for (std::size_t i = 0; i < y.size(); ++i) {
        visit(y[i], is_negated(primitive, i) ? -number : number);
      }
    } else if (has_known_factors) {
      for (std::size_t i = 0; i < y.size(); i += 2) {
        const std::size_t known = y[i].is_known() ? i : i + 1;
        if (y[known].value() != 0) visit(y[known ^ 1], number * y[known].value());
      }
    } else if (&primitive == &operations::divide && y[1].is_known()) {
      visit(y[0], number / y[1].value());
    } else if (dependence_[id] == Dependence::none) {
      form.push_back({absent, symbol_of(id), number});
    } else if (id < graph_.inputs()) {
      form.push_back({id, absent, number});
    } else {
      const Form& products = expand_products(id);
      spend(products.size());
      for (const Monomial& m : products) form.push_back({m.latent, m.symbol, number * m.number});
    }
  }
  simplify(form);
  return form;
}

Forms::Scaled Forms::expand_scaled(Real x) {
  Monomial scale;
  for (;;) {
    const Primitive& primitive = *graph_.node(x.id()).primitive;
    const bool divides = &primitive == &operations::divide;
    if (!divides && &primitive != &operations::multiply) break;
    Real factor = graph_.operands(x.id())[1];
    x = graph_.operands(x.id())[0];
    if (dependence_of(dependence_, x) == Dependence::none) std::swap(x, factor);
    const Monomial own = divides ? reciprocal(factor) : coefficient(factor);
    scale = {absent, product(scale.symbol, own.symbol), scale.number * own.number};
  }
  Scaled scaled{scale.symbol, expand(x)};
  for (Monomial& monomial : scaled.form) monomial.number *= scale.number;
  return scaled;
}

const Form& Forms::expand_products(NodeId id) {
  if (const auto found = products_.find(id); found != products_.end()) return found->second;
  if (++depth_ > deepest_product) throw TooDense();
  const bool divides = graph_.node(id).primitive == &operations::divide;
  // A copy, since new symbols move the operands.
  const std::vector<Real> x(graph_.operands(id).begin(), graph_.operands(id).end());
  std::vector<std::pair<Monomial, Monomial>> pairs;
  for (std::size_t i = 0; i < x.size(); i += 2) {
    const std::size_t fixed = dependence_of(dependence_, x[i + 1]) == Dependence::none ? i + 1 : i;
    const Monomial factor = divides ? reciprocal(x[fixed]) : coefficient(x[fixed]);
    for (const Monomial& monomial : expand(x[fixed ^ 1])) pairs.emplace_back(factor, monomial);
  }
  --depth_;
  std::ranges::stable_sort(pairs, {}, [](const auto& pair) { return pair.second.latent; });

  Form form, left, right;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const NodeId latent = pairs[i].second.latent;
    left.push_back(pairs[i].first);
    right.push_back(pairs[i].second);
    if (i + 1 < pairs.size() && pairs[i + 1].second.latent == latent) continue;
    if (left.size() > most_separate_products) {
      form.push_back(add_up(latent, left, right));
    } else {
      for (std::size_t k = 0; k < left.size(); ++k)
        form.push_back({latent, product(left[k].symbol, right[k].symbol), left[k].number * right[k].number});
    }
    left.clear();
    right.clear();
  }
  simplify(form);
  return products_[id] = std::move(form);
}

// The sum of the products of `left` and `right`.
Monomial Forms::add_up(NodeId latent, std::span<const Monomial> left, std::span<const Monomial> right) {
  const auto number = [&](std::size_t k) { return left[k].number * right[k].number; };
  const double common = number(left.size() - 1) != 0 ? number(left.size() - 1) : 1;
  std::vector<Real> a, b;
  for (std::size_t k = 0; k < left.size(); ++k) {
    const double ratio = number(k) / common;
    graph_.set_site(symbol_product_site);
    a.push_back(value_of(left[k].symbol) * (std::abs(ratio) == 1 ? Real(ratio) : Real::data(ratio)));
    b.push_back(value_of(right[k].symbol));
  }
  graph_.set_site(symbol_sum_site);
  const Real total = dot(a, b);
  return total.is_known() ? Monomial{latent, absent, common * total.value()}
                          : Monomial{latent, total.id(), common};
}

}  // namespace warpfrog::latents
