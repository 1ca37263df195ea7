// How a LabelledTrace receives the events of a run, from the interpreter or from a C++ function.
#include <algorithm>

#include "models/stan/observed/labelled_trace.hpp"
#include "models/stan/run/containers.hpp"
#include "models/stan/run/interpreter.hpp"
#include "models/stan/syntax/special_forms.hpp"

namespace warpfrog::stan {
namespace {

// A solver's callback becomes the body of a block, where a factor would mean nothing.
bool is_solver(const Expression& call) {
  return call.op == Op::special && call.special->family != SpecialForm::Family::reduce_sum &&
         call.special->family != SpecialForm::Family::map_rect;
}

}  // namespace

// Repeats as nodes whatever transformed data computed from the observed numbers.
void LabelledTrace::follow_tape() {
  for (int k = 0; k < tape_.size(); ++k) {
    const Tape::Entry entry = tape_.entry(Tape::first_entry + k);
    std::vector<Real> x;
    for (const Real operand : entry.operands) x.push_back(followed(operand));
    // Rows that run the same arithmetic should end in one loop, whichever statement ran it.
    graph_.set_site(0);
    entry_nodes_.push_back(std::ranges::all_of(x, &Real::is_known) ? Real(0)
                                                                   : warpfrog::apply(*entry.primitive, x));
  }
}

Real LabelledTrace::followed(Real x) {
  const int origin = x.origin();
  if (origin < 0) return x;
  if (is_observed(origin)) {
    const auto [entry, is_new] = datum_nodes_.try_emplace(origin);
    if (is_new) entry->second = graph_.add_node(datum_node, {&x, 1});
    return entry->second;
  }
  Real node = x;
  if (origin >= Tape::first_entry) {
    node = entry_nodes_[origin - Tape::first_entry];
  } else if (const auto derivation = provenance_->derivation(origin);
             derivation && !provenance_->is_filler(origin)) {
    node = followed(*derivation);
  }
  return node.is_known() ? x : node;
}

void LabelledTrace::constant(Value& value) {
  if (!follows_numbers()) return;
  for (Value& member : value.mutable_members()) constant(member);
  for (Real& x : value.mutable_elements()) {
    const Real node = followed(x);
    // A count of observations, or their maximum, may be a size.
    const bool may_be_size =
        value.kind() == Kind::integer && reach(node).reads == 0 && !reach(node).lacks_data;
    if (!may_be_size) x = node;
  }
}

void LabelledTrace::parameter(const std::string& name, const Constraint& constraint, const Value& value,
                              std::span<const Real> free) {
  parameters_.push_back({name, constraint, value, {free.begin(), free.end()}});
  // A parameter's bounds may read data, but the parameter itself must not count as reading any.
  for (const Real x : value.elements()) {
    if (!x.is_known()) reaches_.set(x, {.hash = reach(x).hash, .varies = true});
  }
}

void LabelledTrace::term(const Statement* statement) {
  if (graph_.terms().empty()) return;
  term_sources_.resize(graph_.terms().size());
  // The checker leaves the operator's name on `jacobian +=`.
  const bool is_jacobian = statement == nullptr || statement->name == "add";
  term_sources_.back() = {statement, is_jacobian};
}

const DensityCall* LabelledTrace::density_call(const Expression& call) {
  auto found = density_calls_.find(&call);
  if (found == density_calls_.end()) {
    found = density_calls_.emplace(&call, as_density_call(call, model_.program().text())).first;
  }
  return found->second ? &*found->second : nullptr;
}

const DensityCall& LabelledTrace::density_call(std::string_view name, const Implementation* builtin) {
  const auto [entry, is_new] = named_calls_.try_emplace({std::string(name), builtin});
  if (is_new && builtin != nullptr) entry->second = as_density_call(name, {nullptr, builtin}).value();
  return entry->second;
}

Value LabelledTrace::call(Interpreter& run, Callee callee, std::span<const Value> arguments,
                          const Expression& call) {
  if (muted_ || is_solver(call)) {
    const Override muted(muted_, true);
    return run.apply(callee, arguments, call);
  }
  const DensityCall* density = density_call(call);
  if (density != nullptr && detail_ != Detail::statements) {
    return mark_rows(*density, split_rows(*density, arguments), {},
                     [&](std::vector<Value>& row) { return run.apply(density->callee, row, call).scalar(); });
  }
  const Value result = run.apply(callee, arguments, call);
  if (density != nullptr) mark_statement(*density, arguments, {}, result.scalar(), true);
  const bool may_combine = detail_ != Detail::statements && callee.builtin != nullptr && result.is_scalar() &&
                           call.name.starts_with("log_");
  return may_combine ? mark_combination(call, arguments, result.scalar()) : result;
}

void LabelledTrace::truncated(Interpreter& run, const Statement& statement, std::span<const Value> arguments,
                              const Bounds& bounds, const Add& add) {
  const DensityCall* density = muted_ ? nullptr : density_call(statement.expressions[0]);
  const Override muted(muted_, true);
  if (density == nullptr || detail_ == Detail::statements) {
    bool is_first = true;
    return run.add_truncated(statement, arguments, bounds, [&](Real term) {
      if (density != nullptr)
        mark_statement(*density, arguments, bounds, term, std::exchange(is_first, false));
      add(term);
    });
  }
  add(mark_rows(*density, split_rows(*density, arguments), bounds, [&](std::vector<Value>& row) {
    Real total = 0;
    run.add_truncated(statement, row, bounds, [&](Real term) { total += term; });
    return total;
  }));
}

// The numbers of a C++ function have no origins, so they get them from the order in which they are observed.
Value LabelledTrace::with_origins(std::string_view variable, Value outcome) {
  const auto source = std::ranges::find(provenance_->sources(), variable, &Provenance::Source::name);
  int& count = observed_counts_[std::string(variable)];
  if (source == provenance_->sources().end() || count + outcome.size() > source->size)
    throw UserError("the model's function must observe the same in every call");
  const std::size_t rows = outcome.rows(), cols = outcome.cols();
  const std::span<Real> elements = outcome.mutable_elements();
  for (std::size_t i = 0; i < elements.size(); ++i) {
    Real& x = elements[stored_position(i, rows, cols)];
    x = Real::datum(x.value(), source->first_origin + count++);
  }
  return outcome;
}

void LabelledTrace::state(const Stated& stated) {
  if (stated.arguments.empty()) return graph_.add_term(stated.term);
  const Override is_prior(is_stated_prior_, stated.observed.empty());
  const DensityCall& density = density_call(stated.function, stated.density);
  const auto add_terms = [&](const Implementation* function, std::span<const Value> arguments,
                             const Add& add) {
    function != nullptr ? stated.add_terms(*function, arguments, add) : add(stated.term);
  };
  if (detail_ == Detail::statements) {
    bool is_first = true;
    return add_terms(stated.density, stated.arguments, [&](Real term) {
      mark_statement(density, stated.arguments, stated.bounds, term, std::exchange(is_first, false));
      graph_.add_term(term);
    });
  }
  std::vector<Value> whole(stated.arguments.begin(), stated.arguments.end());
  if (!is_stated_prior_) whole[0] = with_origins(stated.observed, whole[0]);
  std::vector<std::vector<Value>> rows = split_rows(density, whole);
  // One outcome that meets several rows of parameters is still one observation.
  const bool is_one = rows.size() > 1 && rows[0][0].size() == whole[0].size();
  if (is_one) rows = {whole};
  const DensityCall& of_row = is_one ? density_call({}, nullptr) : density;
  graph_.add_term(mark_rows(of_row, std::move(rows), stated.bounds, [&](std::vector<Value>& row) {
    Real total = 0;
    add_terms(is_one ? stated.density : density.callee.builtin, row, [&](Real term) { total += term; });
    return total;
  }));
}

}  // namespace warpfrog::stan
