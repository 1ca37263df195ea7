// How each node of a log density depends on some of its inputs, the latents.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "models/graph/graph.hpp"

namespace warpfrog::latents {

enum class Dependence : std::uint8_t {
  none,
  // A sum of latents, whose coefficients and offset may depend on the other inputs.
  affine,
  // A sum of functions of one latent each, such as the difference of two bounded latents.
  separable,
  curved,
  // Curved, as the product of two factors that both depend on latents.
  mixed,
};

// Stands for no node, no latent, or a factor of 1.
inline constexpr NodeId absent = -1;
inline constexpr NodeId several = -2;

// By node: the one input that it depends on, or `several`. If `among` is given, other inputs do not count.
std::vector<NodeId> find_only_inputs(const Graph& graph, const std::vector<bool>& among = {});

// By node: whether the sum of the terms is NaN wherever the node is.
std::vector<bool> find_always_counting(const Graph& graph, std::span<const Graph::Term> terms);

// The other operand of a `select` that gives minus infinity on one side, or else a known number.
Real finite_side(const Graph& graph, NodeId id);

// By node. `is_latent` is by input.
std::vector<Dependence> find_dependence(const Graph& graph, const std::vector<bool>& is_latent);

inline Dependence dependence_of(const std::vector<Dependence>& by_node, Real x) {
  return x.is_known() ? Dependence::none : by_node[x.id()];
}

// Whether the result is the sum of the operands, with signs.
bool adds(const Primitive& primitive);
bool is_negated(const Primitive& primitive, std::size_t operand);

// Whether the result is the sum of the products of consecutive operands.
bool multiplies(const Primitive& primitive);

// The operands that a node's value is computed from: all of them, but for the quick way of a shortcut.
std::span<const Real> plain_operands(const Graph& graph, NodeId id);

// Marks every node that a marked one is computed from.
void mark_ancestors(const Graph& graph, std::vector<bool>& marks);

}  // namespace warpfrog::latents
