// A trace of the log density that knows its distributions, for Stan programs and C++ functions alike. Roles,
// observations and priors are all read from it.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <unordered_map>

#include "models/graph/copier.hpp"
#include "models/stan/observed/density_calls.hpp"
#include "models/stan/observed/reach.hpp"

namespace warpfrog::stan {

// One row of a distribution, or a combination of rows. With Detail::statements, it is all of a statement's.
struct Factor {
  enum class Form { density, tail, interval, mixture };

  Form form;
  // Null for a mixture.
  const DensityCall* density = nullptr;
  // The outcome comes first. A mixture has one argument: its components, with their log weights added.
  std::vector<Value> arguments = {};
  Bounds bounds = {};
  // A hash that is equal for factors with the same family and parameters.
  std::uint64_t law = 0;
  // The preceding factor with the same law, which a tail may normalise.
  Real partner = 0;
  Site site = 0;

  bool is_tail() const { return form == Form::tail || form == Form::interval; }
};

struct ParameterPart {
  std::string name;
  Constraint constraint;
  Value value;
  std::vector<Real> free;
};

// The bounds of one element of a parameter, without those that are infinite.
Bounds declared_bounds(const Constraint& constraint, int element);

// What a C++ function adds to the log density.
struct Stated {
  using AddTerms =
      std::function<void(const Implementation&, std::span<const Value>, const std::function<void(Real)>&)>;

  // The data variable whose next part the outcome is. It is empty for a prior.
  std::string_view observed = {};
  // The outcome comes first. Empty for a bare term.
  std::span<const Value> arguments = {};
  // The library's density, such as "normal_lpdf". Empty where the function has computed `term` itself.
  std::string_view function = {};
  const Implementation* density = nullptr;
  Bounds bounds = {};
  // Gives the terms of a density and its truncation at some arguments.
  AddTerms add_terms = {};
  Real term = 0;
};

class LabelledTrace final : private DensityListener {
 public:
  enum class Detail {
    // The trace is the graph that sampling compiles, with array nodes. All data counts as one observation.
    statements,
    // Each row of each distribution is a node of its own.
    rows,
    // Each row and each observed number is a node, so numbers can be followed through arithmetic, indexes and
    // branches. This is slower, and observed numbers can then not be used as sizes.
    numbers,
  };

  // The graph has `constants` more inputs than the model, which the trace does not read.
  LabelledTrace(const Model& model, int min_array_rows, int constants);
  // Only the variables in `observed` are observations, unless it is empty.
  LabelledTrace(const TaggedModel& tagged, const std::vector<std::string>& observed, Detail detail);

  struct TermSource {
    // Null for a constraint, a loop of unknown length and a C++ function.
    const Statement* statement = nullptr;
    bool is_jacobian = false;
  };

  // What a trace of rows has seen on the left of distributions. The sets hold indexes of variables.
  struct Outcomes {
    // A continuous outcome that is computed from one variable counts as that variable.
    std::set<int> variables;
    // The roots of the outcomes of densities that are computed, and not observed as they stand.
    std::set<int> transformed;
  };

  const Model& model() const { return model_; }
  // A trace with Detail::statements has no provenance.
  const Provenance& provenance() const { return *provenance_; }
  const Graph& graph() const { return graph_; }
  // Callers may add nodes of their own.
  Graph& graph() { return graph_; }
  bool follows_numbers() const { return detail_ == Detail::numbers; }
  const std::vector<ParameterPart>& parameters() const { return parameters_; }
  const std::deque<Factor>& factors() const { return factors_; }
  const Outcomes& outcomes() const { return outcomes_; }
  // The arithmetic on known data, outside the library's densities.
  const Tape& tape() const { return tape_; }
  TermSource source_of_term(std::size_t term) const;

  const Reaches& reaches() const { return reaches_; }
  Reach reach(Real x) const { return reaches_.of(x); }
  // Null for a known number.
  const Primitive* primitive(Real x) const { return x.is_known() ? nullptr : graph_.node(x.id()).primitive; }
  // Returns a copy, because adding a node may move the graph's own list.
  std::vector<Real> operands(Real x) const;
  // Returns null unless `x` is a factor's node. Detail::statements keeps factors only for priors and tails.
  const Factor* factor(Real x) const;
  // Returns the value that the program computed for a factor's row.
  Real inside(Real factor) const { return graph_.operands(factor.id())[0]; }
  // The origin of `x`, if it is an observed number as it stands, and otherwise negative.
  int origin_of(Real x) const;
  // Returns each element's origin, or the last origin that it was computed from. Others are left out.
  std::vector<int> origins_read(const Value& outcome) const;

  // Adds a factor for the chance that a row's outcome lies within `range`. Nothing if the library has none.
  std::optional<Real> add_tail(const Factor& row, const Bounds& range);

  // A row whose arguments are invalid is minus infinity in `guarded` copies. The guards are not needed at
  // draws of the posterior.
  Copier copier(bool guarded, std::function<Real(NodeId)> input = {}) const;

  // Throws UserError with the cause, and with the line of the statement if there is one.
  [[noreturn]] void refuse(const Statement* statement, const std::string& cause) const;

 private:
  using Add = std::function<void(Real)>;
  using RowFunction = std::function<Real(std::vector<Value>&)>;

  // listening.cpp
  void constant(Value& value) override;
  void parameter(const std::string& name, const Constraint& constraint, const Value& value,
                 std::span<const Real> free) override;
  Value call(Interpreter& run, Callee callee, std::span<const Value> arguments,
             const Expression& call) override;
  void truncated(Interpreter& run, const Statement& statement, std::span<const Value> arguments,
                 const Bounds& bounds, const Add& add) override;
  void term(const Statement* statement) override;
  void state(const Stated& stated) override;

  void follow_tape();
  Real followed(Real x);
  const DensityCall* density_call(const Expression& call);
  const DensityCall& density_call(std::string_view name, const Implementation* builtin);
  Value with_origins(std::string_view variable, Value outcome);

  // marking.cpp
  std::uint64_t law_of(const DensityCall& density, std::span<const Value> arguments) const;
  void mark_statement(const DensityCall& density, std::span<const Value> arguments, const Bounds& bounds,
                      Real term, bool is_first);
  Real mark_rows(const DensityCall& density, std::vector<std::vector<Value>> rows, const Bounds& bounds,
                 const RowFunction& compute);
  Real mark_row(Factor row, const RowFunction& compute);
  Reach label_of_row(const Factor& row, Real value) const;
  void note_outcome(const Factor& row);
  Real mark_combination(const Expression& call, std::span<const Value> arguments, Real value);
  Real mark_interval(Real larger, Real smaller, Real value);
  Real mark(Factor factor, Real value, Real is_valid, const Reach& label);
  void relabel(Real node, const Reach& label, int factor);

  bool is_observed(int origin) const;

  const Model& model_;
  const Provenance* provenance_ = nullptr;
  Detail detail_;
  std::vector<bool> is_observed_source_;
  Graph graph_;
  Reaches reaches_;
  Tape tape_;
  std::optional<Roots> roots_;
  std::deque<Factor> factors_;
  std::vector<ParameterPart> parameters_;
  std::vector<std::optional<TermSource>> term_sources_;
  Outcomes outcomes_;

  std::unordered_map<const Expression*, std::optional<DensityCall>> density_calls_;
  std::map<std::pair<std::string, const Implementation*>, DensityCall> named_calls_;
  // The nodes of observed numbers by origin, and what each entry of the tape has become.
  std::unordered_map<int, Real> datum_nodes_;
  std::vector<Real> entry_nodes_;
  // How much of each variable a C++ function has observed so far.
  std::map<std::string, int, std::less<>> observed_counts_;
  std::vector<Real> last_rows_;
  // Calls are not marked, or are marked as the prior that a C++ function says they are.
  bool muted_ = false, is_stated_prior_ = false;
};

// Runs `compute`, takes the requirements that it adds out of the current graph, and gives whether they hold.
Real catch_requirements(const std::function<void()>& compute);

}  // namespace warpfrog::stan
