#include "models/stan/observed/labelled_trace.hpp"

#include <algorithm>

#include "models/graph/operations.hpp"
#include "models/library/scalar_math.hpp"
#include "models/stan/run/interpreter.hpp"
#include "models/stan/syntax/special_forms.hpp"

namespace warpfrog::stan {
namespace {

namespace op = operations;

// Both pass their first operand on, and no copy of the graph keeps them. The last operand is data, so no two
// are shared. That of a factor is its index, after whether its arguments are valid.
constexpr Primitive factor_node{.evaluate = [](const double* x) { return x[0]; },
                                .partial = [](int i, const Real*, Real) { return Real(i == 0 ? 1 : 0); }};
constexpr Primitive datum_node{.evaluate = [](const double* x) { return x[0]; }};
constexpr std::size_t guard_operand = 1;

void absorb(Reach& whole, const Reach& part) {
  whole.density = join(whole.density, part.density);
  whole.tail = join(whole.tail, part.tail);
  whole.last_read = std::max(whole.last_read, part.last_read);
  whole.has_factor |= part.has_factor;
  whole.has_prior |= part.has_prior;
  whole.has_loose |= part.has_loose;
  whole.has_residual |= part.has_residual;
  whole.reads_data |= part.reads_data;
}

// Its callback becomes the body of a block, where a factor would mean nothing.
bool is_solver(const Expression& call) {
  return call.op == Op::special && call.special->family != SpecialForm::Family::reduce_sum &&
         call.special->family != SpecialForm::Family::map_rect;
}

bool is_data(Real x) { return x.is_known() && !x.is_literal() && x.value() != 0; }

bool have_same_parameters(const Factor& a, const Factor& b) {
  const auto same = [](const Value& x, const Value& y) {
    return std::ranges::equal(x.elements(), y.elements(), identical);
  };
  return a.density->family == b.density->family &&
         std::ranges::equal(std::span(a.arguments).subspan(1), std::span(b.arguments).subspan(1), same);
}

// Each with its log weight added. Empty for a call that is no mixture.
std::vector<Real> mixture_components(std::string_view name, std::span<const Value> x) {
  std::vector<Real> components;
  if (name == "log_sum_exp" && (x.size() == 1 || (x[0].is_scalar() && x[1].is_scalar()))) {
    for (const Value& part : x)
      components.insert(components.end(), part.elements().begin(), part.elements().end());
  } else if (name == "log_mix" && x.size() == 3) {
    components = {log(x[0].scalar()) + x[1].scalar(), log1m(x[0].scalar()) + x[2].scalar()};
  } else if (name == "log_mix" && x[1].dims().size() <= 1) {
    for (int k = 0; k < x[0].size(); ++k) components.push_back(log(x[0][k]) + x[1][k]);
  }
  return components;
}

}  // namespace

Real catch_requirements(const std::function<void()>& compute) {
  Graph& graph = *Graph::current();
  const std::size_t first = graph.requirements().size();
  compute();
  Real holds = 1;
  for (std::size_t k = first; k < graph.requirements().size(); ++k) holds = holds && graph.requirements()[k];
  graph.truncate(graph.terms().size(), first);
  return holds;
}

LabelledTrace::LabelledTrace(const TaggedModel& tagged, const std::vector<std::string>& observed,
                             bool as_nodes)
    : tagged_(tagged), as_nodes_(as_nodes), graph_(tagged.model.dimension()) {
  for (const Provenance::Source& source : tagged.provenance.sources()) {
    is_observed_source_.push_back(observed.empty() || std::ranges::count(observed, source.name) > 0);
  }
  const Graph::Scope scope(graph_);
  tagged.model.trace_log_density(*this);
  update_reaches();
}

LabelledTrace::TermSource LabelledTrace::source_of_term(std::size_t term) const {
  return term < term_sources_.size() ? term_sources_[term].value_or(TermSource{}) : TermSource{};
}

const Factor* LabelledTrace::factor(Real x) const {
  if (x.is_known() || graph_.node(x.id()).primitive != &factor_node) return nullptr;
  return &factors_[static_cast<std::size_t>(graph_.operands(x.id()).back().value())];
}

bool LabelledTrace::is_observed(int origin) const {
  const Provenance& provenance = tagged_.provenance;
  return origin >= 0 && is_observed_source_[&provenance.source_of(origin) - provenance.sources().data()];
}

int LabelledTrace::origin_of(Real x) const {
  if (x.is_known()) return is_observed(x.origin()) ? x.origin() : -1;
  return graph_.node(x.id()).primitive == &datum_node ? graph_.operands(x.id())[0].origin() : -1;
}

std::vector<int> LabelledTrace::origins_read(const Value& outcome) const {
  std::vector<int> origins;
  for (const Real x : outcome.elements()) {
    const int origin = std::max(origin_of(x), reach(x).last_read);
    if (origin >= 0) origins.push_back(origin);
  }
  return origins;
}

std::vector<Summand> LabelledTrace::summands(Real whole, Owner context) const {
  std::vector<Summand> found, pending = {{whole, 1, context}};
  while (!pending.empty()) {
    const Summand part = pending.back();
    pending.pop_back();
    if (part.value.is_known() && part.value.value() == 0) continue;
    const Reach own = reach(part.value);
    if (!own.has_factor && own.density != several) {
      found.push_back(part);
      continue;
    }
    const Primitive& primitive = *graph_.node(part.value.id()).primitive;
    const std::span<const Real> x = graph_.operands(part.value.id());
    const Owner inner = own.owner() >= 0 && !own.has_prior ? own.owner() : part.context;
    const auto push = [&](Real value, Real factor) {
      pending.push_back({value, part.weight * factor, inner});
    };
    const auto push_product = [&](Real a, Real b) { a.is_known() ? push(b, a) : push(a, b); };
    bool has_known_factors = &primitive == &op::dot || &primitive == &op::multiply;
    for (std::size_t i = 0; has_known_factors && i < x.size(); i += 2) {
      has_known_factors = x[i].is_known() || x[i + 1].is_known();
    }
    if (has_known_factors) {
      for (std::size_t i = x.size(); i > 0; i -= 2) push_product(x[i - 2], x[i - 1]);
    } else if (op::is_linear(primitive, x)) {
      for (std::size_t i = x.size(); i-- > 0;) push(x[i], is_subtracted(part.value.id(), i) ? -1 : 1);
    } else if (&primitive == &op::divide && x[1].is_known()) {
      push(x[0], 1 / x[1]);
    } else {
      found.push_back(part);
    }
  }
  return found;
}

Copier LabelledTrace::copier(bool guarded, std::function<Real(NodeId)> input) const {
  const auto rule = [this, guarded, input = std::move(input)](
                        NodeId id, std::span<const Real> x) -> std::optional<Real> {
    const Primitive* primitive = graph_.node(id).primitive;
    if (primitive == &op::input && input) return input(id);
    if (primitive == &factor_node && guarded) return select(x[guard_operand], x[0], negative_infinity);
    return primitive == &factor_node || primitive == &datum_node ? std::optional(x[0]) : std::nullopt;
  };
  return Copier(graph_, rule, [guarded](const Primitive& primitive, std::size_t operand) {
    return guarded || &primitive != &factor_node || operand != guard_operand;
  });
}

void LabelledTrace::constant(Value& value) {
  if (!as_nodes_) return;
  for (Value& member : value.mutable_members()) constant(member);
  for (Real& x : value.mutable_elements()) {
    if (is_observed(x.origin())) x = graph_.add_node(datum_node, {&x, 1});
  }
}

void LabelledTrace::parameter(const std::string& name, const Constraint& constraint, const Value& value,
                              std::span<const Real> free) {
  parameters_.push_back({name, constraint, value, {free.begin(), free.end()}});
  update_reaches();
  // Its bounds may be data, but it is not.
  for (const Real x : value.elements()) {
    if (!x.is_known()) reaches_[x.id()] = {};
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
    found = density_calls_.emplace(&call, as_density_call(call, tagged_.model.program().text())).first;
  }
  return found->second ? &*found->second : nullptr;
}

Value LabelledTrace::call(Interpreter& run, Callee callee, std::span<const Value> arguments,
                          const Expression& call) {
  if (muted_ || is_solver(call)) {
    const Override muted(muted_, true);
    return run.apply(callee, arguments, call);
  }
  if (const DensityCall* density = density_call(call)) {
    return mark_rows(*density, arguments, {},
                     [&](std::vector<Value>& row) { return run.apply(density->callee, row, call).scalar(); });
  }
  const Value result = run.apply(callee, arguments, call);
  const bool may_combine = callee.builtin != nullptr && result.is_scalar() && call.name.starts_with("log_");
  return may_combine ? mark_combination(call, arguments, result.scalar()) : result;
}

void LabelledTrace::truncated(Interpreter& run, const Statement& statement, std::span<const Value> arguments,
                              const Bounds& bounds, const std::function<void(Real)>& add) {
  const auto compute = [&](std::vector<Value>& row) {
    const Override muted(muted_, true);
    Real total = 0;
    run.add_truncated(statement, row, bounds, [&](Real term) { total += term; });
    return total;
  };
  const DensityCall* density = density_call(statement.expressions[0]);
  if (!muted_ && density != nullptr) return add(mark_rows(*density, arguments, bounds, compute));
  std::vector<Value> whole(arguments.begin(), arguments.end());
  add(compute(whole));
}

Real LabelledTrace::mark_rows(const DensityCall& density, std::span<const Value> arguments,
                              const Bounds& bounds, const RowFunction& compute) {
  const bool is_tail = density.form != DensityCall::Form::density;
  const Site site = graph_.site();
  std::vector<std::vector<Value>> rows = split_rows(density, arguments);
  std::vector<Real> marked;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    Factor row{
        is_tail ? Factor::Form::tail : Factor::Form::density, &density, std::move(rows[i]), bounds, 0, site};
    const Factor* before = is_tail && last_rows_.size() == rows.size() ? factor(last_rows_[i]) : nullptr;
    if (before != nullptr && have_same_parameters(row, *before)) row.partner = last_rows_[i];
    marked.push_back(mark_row(std::move(row), compute));
  }
  last_rows_ = marked;
  return sum(marked);
}

Real LabelledTrace::mark_row(Factor row, const RowFunction& compute) {
  Real value;
  const Real is_valid = catch_requirements([&] { value = compute(row.arguments); });
  update_reaches();
  const Reach own = reach_of_row(row, value);
  // A user's function of something else may yet hold the distributions of observations.
  if (row.density->is_users() && own.owner() == nobody && reach(value).has_factor &&
      reach(value).owner() != nobody) {
    graph_.add_requirement(is_valid);
    return value;
  }
  return mark(std::move(row), value, is_valid, own);
}

Reach LabelledTrace::reach_of_row(const Factor& row, Real value) const {
  const Value& outcome = row.arguments[0];
  const std::span<const Real> elements = outcome.elements();
  const std::vector<int> origins = origins_read(outcome);
  Reach own{.last_read = reach(value).last_read};
  if (!origins.empty() && (as_nodes_ || origins.size() == elements.size())) {
    (row.form == Factor::Form::tail ? own.tail : own.density) = std::ranges::min(origins);
  } else if (!outcome.is_known() || !origins.empty()) {
    own.has_residual =
        !as_nodes_ &&
        (!origins.empty() || std::ranges::any_of(elements, [&](Real x) { return reach(x).reads_data; }));
    own.has_prior = !own.has_residual;
  } else if (row.form == Factor::Form::density && !elements.empty() && elements[0].origin() >= 0) {
    // The user has said that this data is not observed.
    own.has_prior = true;
  } else if (!value.is_known()) {
    own.has_loose = true;
    if (as_nodes_ && row.form == Factor::Form::density) own.density = reach(value).density;
  }
  return own;
}

Real LabelledTrace::mark_combination(const Expression& call, std::span<const Value> arguments, Real value) {
  update_reaches();
  if (!reach(value).has_factor) return value;
  if (call.name == "log_diff_exp") return mark_interval(arguments[0].scalar(), arguments[1].scalar(), value);
  const Reach own = reach(value);
  std::vector<Real> components = mixture_components(call.name, arguments);
  if (components.empty()) return value;
  return mark({.form = Factor::Form::mixture,
               .arguments = {Value::vector(std::move(components))},
               .site = graph_.site()},
              value, 1, own);
}

Real LabelledTrace::mark_interval(Real larger, Real smaller, Real value) {
  const Factor *a = factor(larger), *b = factor(smaller);
  if (a == nullptr || b == nullptr || a->form != Factor::Form::tail || b->form != Factor::Form::tail ||
      a->density->form != b->density->form || !have_same_parameters(*a, *b)) {
    return value;
  }
  const bool are_lower_tails = a->density->form == DensityCall::Form::lower_tail;
  const Real lower = are_lower_tails ? smaller : larger, upper = are_lower_tails ? larger : smaller;
  // The interval is named after its lower end, unless only the other is observed.
  const Real named = reach(lower).tail == nobody && reach(upper).tail != nobody ? upper : lower;
  Factor interval = *factor(named);
  interval.form = Factor::Form::interval;
  interval.bounds = {factor(lower)->arguments[0].scalar(), factor(upper)->arguments[0].scalar()};
  interval.partner = (larger.id() < smaller.id() ? a : b)->partner;
  const Real marked = mark(std::move(interval), value, 1, reach(named));
  last_rows_ = {marked};
  return marked;
}

Real LabelledTrace::mark(Factor factor, Real value, Real is_valid, Reach reach) {
  const Real operands[] = {value, is_valid, Real::data(static_cast<double>(factors_.size()))};
  factors_.push_back(std::move(factor));
  const Real node = graph_.add_node(factor_node, operands);
  update_reaches();
  reach.has_factor = true;
  reaches_[node.id()] = reach;
  return node;
}

bool LabelledTrace::is_subtracted(NodeId id, std::size_t operand) const {
  const Primitive* primitive = graph_.node(id).primitive;
  if (primitive != &op::multiply)
    return primitive == &op::negate || (primitive == &op::subtract && operand == 1);
  const Real other = graph_.operands(id)[1 - operand];
  return other.is_known() && other.value() < 0;
}

void LabelledTrace::update_reaches() {
  for (auto id = static_cast<NodeId>(reaches_.size()); id < graph_.size(); ++id) {
    const std::span<const Real> x = graph_.operands(id);
    Reach own;
    for (std::size_t i = 0; i < x.size(); ++i) {
      Reach part = reach(x[i]);
      if (part.tail != nobody && is_subtracted(id, i)) part.tail = nobody;
      part.reads_data |= is_data(x[i]);
      absorb(own, part);
    }
    if (graph_.node(id).primitive == &datum_node) own.density = own.last_read = x[0].origin();
    reaches_.push_back(own);
  }
}

}  // namespace warpfrog::stan
