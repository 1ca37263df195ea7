// Writes the affine nodes of a graph as sums over the latents.
#pragma once

#include <cstddef>
#include <unordered_map>
#include <vector>

#include "models/graph/latents/dependence.hpp"

namespace warpfrog::latents {

// A node that depends on no latent, or `absent` for 1.
using Symbol = NodeId;

inline Real value_of(Symbol symbol) { return symbol == absent ? Real(1) : Real::node(symbol); }

// number * symbol * latent. The numbers stay apart from the symbols, so that rows of data can be added up
// before any code runs.
struct Monomial {
  NodeId latent = absent;
  Symbol symbol = absent;
  double number = 1;
};

// A sum, sorted by latent. So its offset, which has none, comes first.
using Form = std::vector<Monomial>;

// Sorts it, and adds up the monomials that differ only in their number.
void simplify(Form& form);

std::ptrdiff_t count_latents(const Form& form);

// Thrown where writing out the forms would take far longer than tracing did.
struct TooDense {};

// The map's nodes have sites from here on, so that they share no loop with the program's.
inline constexpr Site first_map_site = 1U << 30;

// New symbols join the graph, which must be current, and must hold no array nodes.
class Forms {
 public:
  Forms(Graph& graph, std::span<const Graph::Term> terms, const std::vector<Dependence>& dependence);

  // Of a node that is affine, or depends on no latent.
  Form expand(Real x);

  // An affine node as `scale * form`. The form is then often free of symbols, as that of a residual is.
  struct Scaled {
    Symbol scale;
    Form form;
  };
  Scaled expand_scaled(Real x);

  // A node that depends on no latent, or its reciprocal, as one monomial.
  Monomial coefficient(Real x);
  Monomial reciprocal(Real x);

  Symbol product(Symbol a, Symbol b);

 private:
  Symbol symbol_of(NodeId id);
  const Form& expand_products(NodeId id);
  Monomial add_up(NodeId latent, std::span<const Monomial> left, std::span<const Monomial> right);
  void spend(std::size_t work);

  Graph& graph_;
  const std::vector<Dependence>& dependence_;
  std::vector<bool> always_counts_;
  std::unordered_map<NodeId, Form> products_;
  std::unordered_map<NodeId, Monomial> coefficients_;
  std::size_t budget_;
  int depth_ = 0;
};

}  // namespace warpfrog::latents
