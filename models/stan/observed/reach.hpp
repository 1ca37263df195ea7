// What went into each node of a graph: which observations, priors and parameters.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "models/graph/graph.hpp"
#include "models/stan/observed/provenance.hpp"

namespace warpfrog::stan {

// An observation is known by the least of its origins.
using Owner = int;
inline constexpr Owner nobody = -1;
inline constexpr Owner several = -2;

inline Owner join(Owner a, Owner b) { return a == nobody || a == b ? b : b == nobody ? a : several; }

// These nodes mark a row of a distribution and an observed number. Both return their first operand, and
// copies of the graph drop them. Their last operand is data, so the graph never merges two of them.
extern const Primitive factor_node, datum_node;

struct Reach {
  // The hash is equal for nodes that compute the same thing, even if they read data and so are not shared.
  std::uint64_t hash = 0;
  // The node's value for the given data, if it depends on no parameter.
  double value = 0;
  // The index of the factor that the node itself is, if any.
  int factor = -1;

  Owner density = nobody;
  // A tail that is added is a censored observation, and one that is subtracted only normalises.
  Owner tail = nobody;
  // The range of origins of the observed numbers that are traced as nodes, and their count with repeats.
  int first_read = std::numeric_limits<int>::max(), last_read = -1, reads = 0;

  // The node depends on a parameter.
  bool varies : 1 = false;
  bool reads_data : 1 = false;
  // The node reads a stand-in for a number that the data lacks.
  bool lacks_data : 1 = false;
  // A summary, such as `sd(y)`, is made of a whole observed variable and no parameter. It counts as a
  // constant, which belongs to none of the observations that it reads.
  bool is_summary : 1 = false;
  bool reads_summary : 1 = false;
  bool has_factor : 1 = false;
  bool has_prior : 1 = false;
  // The node includes a distribution of a literal or a computed number.
  bool has_loose : 1 = false;
  // The node includes a distribution whose outcome mixes parameters and data.
  bool has_residual : 1 = false;

  Owner owner() const { return join(density, tail); }
  bool may_read(int origin) const { return first_read <= origin && origin <= last_read; }
  // Returns nothing if the condition depends on a parameter or on missing data.
  std::optional<bool> truth() const {
    return varies || lacks_data ? std::nullopt : std::optional(value != 0);
  }

  void absorb(const Reach& part);
};

class Reaches {
 public:
  // `provenance` may be null if the graph has no datum nodes.
  Reaches(const Graph& graph, const Provenance* provenance) : graph_(graph), provenance_(provenance) {}

  // Reaches are computed on first use, so the graph may go on growing.
  Reach of(Real x) const;
  // Combines the reaches of all elements, without expanding an array node.
  Reach of(const Value& value) const;

  // Overrides the reach of `x`, as later nodes that read it will see it.
  void set(Real x, const Reach& reach);

  // Whether the operand enters the node with a negative sign.
  bool is_subtracted(NodeId id, std::size_t operand) const;

 private:
  Reach compute(NodeId id) const;
  bool is_times_zero(NodeId id, std::size_t operand) const;
  bool reads_whole_variable(const Reach& reach) const;

  const Graph& graph_;
  const Provenance* provenance_;
  mutable std::vector<Reach> reaches_;
};

}  // namespace warpfrog::stan
