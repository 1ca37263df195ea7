// A trace of the log density in which each row of each distribution is a node of its own, and every node
// knows which observations went into it.
#pragma once

#include <deque>
#include <unordered_map>

#include "models/graph/copier.hpp"
#include "models/stan/observed/density_calls.hpp"
#include "models/stan/observed/provenance.hpp"

namespace warpfrog::stan {

// An observation is known by the least of its origins.
using Owner = int;
inline constexpr Owner nobody = -1;
inline constexpr Owner several = -2;

inline Owner join(Owner a, Owner b) { return a == nobody || a == b ? b : b == nobody ? a : several; }

// What went into a node.
struct Reach {
  Owner density = nobody;
  // A tail that is added is a censored observation, and one that is subtracted only normalises.
  Owner tail = nobody;
  // The greatest origin among the observed numbers, where those are traced as nodes.
  int last_read = -1;
  bool has_factor = false;
  bool has_prior = false;
  // A distribution of a literal, or of a computed number.
  bool has_loose = false;
  // A distribution of something made of both parameters and data.
  bool has_residual = false;
  bool reads_data = false;

  Owner owner() const { return join(density, tail); }
};

// One row of a distribution, or a way of combining those.
struct Factor {
  enum class Form { density, tail, interval, mixture };

  Form form;
  // Null for a mixture.
  const DensityCall* density = nullptr;
  // The outcome comes first. A mixture has one argument: its components, with their log weights added.
  std::vector<Value> arguments = {};
  Bounds bounds = {};
  // The factor before it with the same family and parameters, which a tail may normalise.
  Real partner = 0;
  Site site = 0;
};

struct ParameterPart {
  std::string name;
  Constraint constraint;
  Value value;
  std::vector<Real> free;
};

// A node in a sum, with its known coefficient.
struct Summand {
  Real value;
  Real weight = 1;
  // The observation that the sum around it belongs to.
  Owner context = nobody;

  bool is_negative() const { return weight.value() < 0; }
};

class LabelledTrace final : private DensityListener {
 public:
  // Only the variables in `observed` are observations, unless it is empty. As `nodes` their numbers can be
  // followed through arithmetic, indexes and branches too, which is slower and rules out their use in sizes.
  LabelledTrace(const TaggedModel& tagged, const std::vector<std::string>& observed, bool as_nodes);

  // Where a term of the graph comes from.
  struct TermSource {
    const Statement* statement = nullptr;
    bool is_jacobian = false;
  };

  const TaggedModel& tagged() const { return tagged_; }
  const Graph& graph() const { return graph_; }
  bool has_nodes() const { return as_nodes_; }
  const std::vector<ParameterPart>& parameters() const { return parameters_; }
  TermSource source_of_term(std::size_t term) const;

  Reach reach(Real x) const { return x.is_known() ? Reach{} : reaches_[x.id()]; }
  // Null unless `x` is the node of one.
  const Factor* factor(Real x) const;
  // What the program computed for a factor.
  Real inside(Real factor) const { return graph_.operands(factor.id())[0]; }
  // The origin of `x`, if it is an observed number as it stands, and otherwise negative.
  int origin_of(Real x) const;
  // For each element that has one: its origin, or the last that it was computed from.
  std::vector<int> origins_read(const Value& outcome) const;

  // Splits sums, and products with known numbers, down to the factors and whatever stands beside them.
  std::vector<Summand> summands(Real x, Owner context = nobody) const;

  // A factor whose arguments are invalid is minus infinity in `guarded` copies. The guards are not needed
  // at draws of the posterior.
  Copier copier(bool guarded, std::function<Real(NodeId)> input = {}) const;

 private:
  void constant(Value& value) override;
  void parameter(const std::string& name, const Constraint& constraint, const Value& value,
                 std::span<const Real> free) override;
  Value call(Interpreter& run, Callee callee, std::span<const Value> arguments,
             const Expression& call) override;
  void truncated(Interpreter& run, const Statement& statement, std::span<const Value> arguments,
                 const Bounds& bounds, const std::function<void(Real)>& add) override;
  void term(const Statement* statement) override;

  using RowFunction = std::function<Real(std::vector<Value>&)>;

  bool is_observed(int origin) const;
  const DensityCall* density_call(const Expression& call);
  Real mark_rows(const DensityCall& density, std::span<const Value> arguments, const Bounds& bounds,
                 const RowFunction& compute);
  Real mark_row(Factor row, const RowFunction& compute);
  Reach reach_of_row(const Factor& row, Real value) const;
  Real mark_combination(const Expression& call, std::span<const Value> arguments, Real value);
  Real mark_interval(Real upper, Real lower, Real value);
  Real mark(Factor factor, Real value, Real is_valid, Reach reach);
  void update_reaches();
  bool is_subtracted(NodeId id, std::size_t operand) const;

  const TaggedModel& tagged_;
  std::vector<bool> is_observed_source_;
  bool as_nodes_;
  Graph graph_;
  std::vector<Reach> reaches_;
  std::deque<Factor> factors_;
  std::vector<ParameterPart> parameters_;
  std::vector<std::optional<TermSource>> term_sources_;
  std::unordered_map<const Expression*, std::optional<DensityCall>> density_calls_;
  std::vector<Real> last_rows_;
  bool muted_ = false;
};

// Runs `compute`, takes the requirements that it adds out of the current graph, and gives whether they hold.
Real catch_requirements(const std::function<void()>& compute);

}  // namespace warpfrog::stan
