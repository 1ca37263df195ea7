#include "models/stan/observed/labelled_trace.hpp"

#include <algorithm>
#include <cmath>

#include "models/graph/operations.hpp"
#include "models/library/scalar_math.hpp"
#include "models/stan/checked.hpp"

namespace warpfrog::stan {
namespace {

// The operands of a factor node are its value, whether its arguments are valid, and its index.
constexpr std::size_t guard_operand = 1;

}  // namespace

Bounds declared_bounds(const Constraint& constraint, int element) {
  const auto at = [element](const std::optional<Value>& bound) -> std::optional<Real> {
    if (!bound) return {};
    const Real x = (*bound)[element % bound->size()];
    return x.is_known() && std::isinf(x.value()) ? std::nullopt : std::optional(x);
  };
  return {at(constraint.lower), at(constraint.upper)};
}

Real catch_requirements(const std::function<void()>& compute) {
  Graph& graph = *Graph::current();
  const std::size_t first = graph.requirements().size();
  compute();
  Real holds = 1;
  for (std::size_t k = first; k < graph.requirements().size(); ++k) holds = holds && graph.requirements()[k];
  graph.truncate(graph.terms().size(), first);
  return holds;
}

LabelledTrace::LabelledTrace(const Model& model, int min_array_rows, int constants)
    : model_(model),
      detail_(Detail::statements),
      graph_(model.dimension() + constants, min_array_rows),
      reaches_(graph_, nullptr) {
  const Graph::Scope scope(graph_);
  model.trace_log_density(*this);
}

LabelledTrace::LabelledTrace(const TaggedModel& tagged, const std::vector<std::string>& observed,
                             Detail detail)
    : model_(tagged.model),
      provenance_(&tagged.provenance),
      detail_(detail),
      graph_(model_.dimension()),
      reaches_(graph_, provenance_),
      tape_(provenance_->tape()),
      roots_(std::in_place, *provenance_, tape_) {
  for (const Provenance::Source& source : provenance_->sources()) {
    is_observed_source_.push_back(observed.empty() || std::ranges::count(observed, source.name) > 0);
  }
  const Graph::Scope scope(graph_);
  if (follows_numbers()) follow_tape();
  const Tape::Scope recording(follows_numbers() ? nullptr : &tape_);
  model_.trace_log_density(*this);
}

LabelledTrace::TermSource LabelledTrace::source_of_term(std::size_t term) const {
  return term < term_sources_.size() ? term_sources_[term].value_or(TermSource{}) : TermSource{};
}

std::vector<Real> LabelledTrace::operands(Real x) const {
  if (x.is_known()) return {};
  return {graph_.operands(x.id()).begin(), graph_.operands(x.id()).end()};
}

const Factor* LabelledTrace::factor(Real x) const {
  const int index = reach(x).factor;
  return index < 0 ? nullptr : &factors_[index];
}

bool LabelledTrace::is_observed(int origin) const {
  return origin >= 0 && origin < Tape::first_entry &&
         is_observed_source_[provenance_->source_index(origin)] && !provenance_->is_filler(origin);
}

int LabelledTrace::origin_of(Real x) const {
  if (x.is_known()) return is_observed(x.origin()) ? x.origin() : -1;
  return primitive(x) == &datum_node ? graph_.operands(x.id())[0].origin() : -1;
}

std::vector<int> LabelledTrace::origins_read(const Value& outcome) const {
  std::vector<int> origins;
  for (const Real x : outcome.elements()) {
    const int origin = std::max(origin_of(x), reach(x).last_read);
    if (origin >= 0) origins.push_back(origin);
  }
  return origins;
}

Copier LabelledTrace::copier(bool guarded, std::function<Real(NodeId)> input) const {
  const auto rule = [this, guarded, input = std::move(input)](
                        NodeId id, std::span<const Real> x) -> std::optional<Real> {
    const Primitive* primitive = graph_.node(id).primitive;
    if (primitive == &operations::input && input) return input(id);
    if (primitive == &factor_node && guarded) return select(x[guard_operand], x[0], negative_infinity);
    return primitive == &factor_node || primitive == &datum_node ? std::optional(x[0]) : std::nullopt;
  };
  return Copier(graph_, rule, [guarded](const Primitive& primitive, std::size_t operand) {
    return guarded || &primitive != &factor_node || operand != guard_operand;
  });
}

void LabelledTrace::refuse(const Statement* statement, const std::string& cause) const {
  if (statement != nullptr) model_.program().checked().source.fail(statement->place, cause);
  throw UserError((model_.has_program() ? "in a loop whose length depends on a parameter: "
                                        : "in a term that the model's function adds: ") +
                  cause);
}

}  // namespace warpfrog::stan
