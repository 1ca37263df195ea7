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

// These mark a row of a distribution, and an observed number. Both pass their first operand on, and no copy
// of the graph keeps them. Their last operand is data, so no two are shared.
extern const Primitive factor_node, datum_node;

struct Reach {
  // Equal for nodes that compute the same from the same numbers, which the graph does not share if they read
  // data.
  std::uint64_t hash = 0;
  // Of a node that does not vary, at the data as given.
  double value = 0;
  // The index of the factor that the node itself is, if any.
  int factor = -1;

  Owner density = nobody;
  // A tail that is added is a censored observation, and one that is subtracted only normalises.
  Owner tail = nobody;
  // The range of origins of the observed numbers that are traced as nodes, and their count with repeats.
  int first_read = std::numeric_limits<int>::max(), last_read = -1, reads = 0;

  // It depends on a parameter.
  bool varies : 1 = false;
  bool reads_data : 1 = false;
  // It reads a stand-in for a number that the data lacks.
  bool lacks_data : 1 = false;
  // A summary, such as `sd(y)`, is made of a whole observed variable and no parameter. It counts as a
  // constant, which belongs to none of the observations that it reads.
  bool is_summary : 1 = false;
  bool reads_summary : 1 = false;
  bool has_factor : 1 = false;
  bool has_prior : 1 = false;
  // A distribution of a literal, or of a computed number.
  bool has_loose : 1 = false;
  // A distribution of something made of both parameters and data.
  bool has_residual : 1 = false;

  Owner owner() const { return join(density, tail); }
  bool may_read(int origin) const { return first_read <= origin && origin <= last_read; }
  // Nothing for a condition that varies, or whose data is lacking.
  std::optional<bool> truth() const {
    return varies || lacks_data ? std::nullopt : std::optional(value != 0);
  }

  void absorb(const Reach& part);
};

class Reaches {
 public:
  // `provenance` may be null if the graph has no datum nodes.
  Reaches(const Graph& graph, const Provenance* provenance) : graph_(graph), provenance_(provenance) {}

  // Nodes are looked at when first asked for, so the graph may go on growing.
  Reach of(Real x) const;
  // Of all its elements. An array node is left as it is.
  Reach of(const Value& value) const;

  // Later nodes that read `x` see this instead.
  void set(Real x, const Reach& reach);

  // Whether the node falls as that operand rises, by its sign alone.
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
