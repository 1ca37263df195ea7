// How a LabelledTrace marks each distribution, and labels it as a prior or as an observation's.
#include <algorithm>

#include "models/graph/hash.hpp"
#include "models/library/scalar_math.hpp"
#include "models/stan/observed/labelled_trace.hpp"

namespace warpfrog::stan {
namespace {

Factor::Form form_of(const DensityCall& density) {
  return density.form == DensityCall::Form::density ? Factor::Form::density : Factor::Form::tail;
}

// Returns a mixture's components, each with its log weight added, or nothing for any other call.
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

bool is_datum(Real x) { return x.is_known() && !x.is_literal(); }

}  // namespace

std::uint64_t LabelledTrace::law_of(const DensityCall& density, std::span<const Value> arguments) const {
  std::uint64_t law = std::hash<std::string>()(density.family);
  for (const Value& argument : arguments.subspan(1)) law = mix_hash(law, reaches_.of(argument).hash);
  return law;
}

// Adds no node, so that the graph stays the one that sampling compiles. A truncated statement has several
// terms, and the first stands for its distribution.
void LabelledTrace::mark_statement(const DensityCall& density, std::span<const Value> arguments,
                                   const Bounds& bounds, Real term, bool is_first) {
  if (term.is_known()) return;
  const Value& outcome = arguments[0];
  const Reach left = reaches_.of(outcome);
  Reach label;
  if (is_stated_prior_ || (left.varies && !left.reads_data &&
                           (outcome.row() || std::ranges::none_of(outcome.elements(), is_datum)))) {
    label.has_prior = true;
    // A user's density of a parameter may still contain distributions of observations.
    if (density.is_users() && reach(term).owner() != nobody) return;
  } else if (!outcome.is_known()) {
    label.has_residual = true;
  } else if (outcome.packed() != nullptr || std::ranges::any_of(outcome.elements(), is_datum)) {
    (form_of(density) == Factor::Form::tail ? label.tail : label.density) = 0;
  } else {
    label.has_loose = true;
  }
  const bool is_kept = is_first && (label.has_prior || form_of(density) == Factor::Form::tail);
  if (is_kept) {
    factors_.push_back({form_of(density),
                        &density,
                        {arguments.begin(), arguments.end()},
                        bounds,
                        law_of(density, arguments),
                        0,
                        graph_.site()});
  }
  relabel(term, label, is_kept ? static_cast<int>(factors_.size()) - 1 : -1);
}

Real LabelledTrace::mark_rows(const DensityCall& density, std::vector<std::vector<Value>> rows,
                              const Bounds& bounds, const RowFunction& compute) {
  // The library's own checks and arithmetic say nothing of how the program uses its data.
  std::optional<Tape::Scope> paused;
  if (!density.is_users()) paused.emplace(nullptr);
  const Site site = graph_.site();
  std::vector<Real> marked;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::uint64_t law = law_of(density, rows[i]);
    Factor row{form_of(density), &density, std::move(rows[i]), bounds, law, 0, site};
    const Factor* before =
        row.is_tail() && last_rows_.size() == rows.size() ? factor(last_rows_[i]) : nullptr;
    if (before != nullptr && before->law == law) row.partner = last_rows_[i];
    marked.push_back(mark_row(std::move(row), compute));
  }
  last_rows_ = marked;
  return sum(marked);
}

Real LabelledTrace::mark_row(Factor row, const RowFunction& compute) {
  Real value;
  const Real is_valid = catch_requirements([&] { value = compute(row.arguments); });
  const Reach label = label_of_row(row, value);
  // A user's density of something unobserved may still contain distributions of observations.
  if (row.density->is_users() && label.owner() == nobody && reach(value).has_factor &&
      reach(value).owner() != nobody) {
    graph_.add_requirement(is_valid);
    return value;
  }
  if (!follows_numbers()) note_outcome(row);
  return mark(std::move(row), value, is_valid, label);
}

Reach LabelledTrace::label_of_row(const Factor& row, Real value) const {
  const Value& outcome = row.arguments[0];
  const std::span<const Real> elements = outcome.elements();
  const std::vector<int> origins = origins_read(outcome);
  const Reach left = reaches_.of(outcome);
  const auto is_imputed = [&](Real x) { return reach(x).varies && reach(x).reads == 0; };
  Reach label;
  if (is_stated_prior_) {
    label.has_prior = true;
  } else if (!origins.empty() && (follows_numbers() ? std::ranges::none_of(elements, is_imputed)
                                                    : origins.size() == elements.size())) {
    (row.form == Factor::Form::tail ? label.tail : label.density) = std::ranges::min(origins);
  } else if (!origins.empty() || (left.reads_summary && !left.varies)) {
    label.has_residual = !origins.empty() || row.form == Factor::Form::density;
    label.has_loose = !label.has_residual;
  } else if (!outcome.is_known()) {
    label.has_residual = !follows_numbers() && left.reads_data;
    label.has_prior = !label.has_residual;
  } else if (row.form == Factor::Form::density && !elements.empty() && elements[0].origin() >= 0 &&
             elements[0].origin() < Tape::first_entry) {
    // This data is imputed, or the user has said that it is not observed.
    label.has_prior = true;
  } else if (!value.is_known()) {
    label.has_loose = true;
    if (follows_numbers() && row.form == Factor::Form::density) label.density = reach(value).density;
  }
  return label;
}

void LabelledTrace::note_outcome(const Factor& row) {
  for (const Real x : row.arguments[0].elements()) {
    if (x.origin() < 0) continue;
    const bool is_variable = x.origin() < Tape::first_entry;
    if (is_variable && provenance_->is_filler(x.origin())) continue;
    const Real derivation = is_variable ? provenance_->derivation(x.origin()).value_or(x) : x;
    const bool is_computed = derivation.origin() >= Tape::first_entry;
    const int root = is_computed ? roots_->of(x).source : Roots::none;
    // A count that transformed data computes needs no Jacobian, and may have lost what it was made from.
    const bool is_transformed = is_computed && (!is_variable || row.arguments[0].kind() != Kind::integer);
    if (is_transformed && row.form == Factor::Form::density) outcomes_.transformed.insert(root);
    if (is_transformed && root >= 0) {
      outcomes_.variables.insert(root);
    } else if (is_variable &&
               (row.form == Factor::Form::density || !provenance_->source_of(x.origin()).dims.empty())) {
      // A scalar on the left of a tail is a limit that many observations share.
      outcomes_.variables.insert(provenance_->source_index(x.origin()));
    }
  }
}

Real LabelledTrace::mark_combination(const Expression& call, std::span<const Value> arguments, Real value) {
  if (!reach(value).has_factor) return value;
  if (call.name == "log_diff_exp") return mark_interval(arguments[0].scalar(), arguments[1].scalar(), value);
  std::vector<Real> components = mixture_components(call.name, arguments);
  if (components.empty()) return value;
  return mark({.form = Factor::Form::mixture,
               .arguments = {Value::vector(std::move(components))},
               .site = graph_.site()},
              value, 1, reach(value));
}

Real LabelledTrace::mark_interval(Real larger, Real smaller, Real value) {
  const Factor *a = factor(larger), *b = factor(smaller);
  if (a == nullptr || b == nullptr || a->form != Factor::Form::tail || b->form != Factor::Form::tail ||
      a->density->form != b->density->form || a->law != b->law) {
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

std::optional<Real> LabelledTrace::add_tail(const Factor& row, const Bounds& range) {
  const Graph::Scope scope(graph_);
  const std::string name = row.density->family + (range.upper ? "_lcdf" : "_lccdf");
  const Implementation* tail = find_callee(nullptr, name, row.arguments).builtin;
  if (tail == nullptr || row.density->is_users()) return {};
  const auto at = [&](Real end) {
    std::vector<Value> arguments = row.arguments;
    arguments[0] = end;
    graph_.set_site(row.site);
    return mark_rows(density_call(name, tail), {arguments}, {},
                     [&](std::vector<Value>& x) { return (*tail)({x}).scalar(); });
  };
  if (!range.lower || !range.upper) return at(range.upper ? *range.upper : *range.lower);
  const Real larger = at(*range.upper), smaller = at(*range.lower);
  return mark_interval(larger, smaller, log_diff_exp(larger, smaller));
}

Real LabelledTrace::mark(Factor factor, Real value, Real is_valid, const Reach& label) {
  const int index = static_cast<int>(factors_.size());
  const Real operands[] = {value, is_valid, Real::data(index)};
  factors_.push_back(std::move(factor));
  const Real node = graph_.add_node(factor_node, operands);
  reaches_.set(node, reach(value));
  relabel(node, label, index);
  return node;
}

// A distribution belongs to the owner of its outcome, whatever else it reads.
void LabelledTrace::relabel(Real node, const Reach& label, int factor) {
  Reach own = reach(node);
  own.factor = factor;
  own.density = label.density;
  own.tail = label.tail;
  own.is_summary = false;
  own.has_factor = true;
  own.has_prior = label.has_prior;
  own.has_loose = label.has_loose;
  own.has_residual = label.has_residual;
  reaches_.set(node, own);
}

}  // namespace warpfrog::stan
