#include "models/stan/observed/attribution.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/support/option_text.hpp"

namespace warpfrog::stan {
namespace {

using Detail = LabelledTrace::Detail;

void check_names(const Provenance& provenance, const std::vector<std::string>& observed) {
  std::vector<std::string_view> names;
  for (const Provenance::Source& source : provenance.sources()) names.emplace_back(source.name);
  for (const std::string& name : observed) {
    if (std::ranges::count(names, name) > 0) continue;
    throw UserError(fmt::format("{} names '{}', which is not a variable of data or transformed data{}",
                                option_name("observed"), name, suggestion(name, names)));
  }
}

// Whether an outcome may be computed from an observed variable.
bool has_transforms(const LabelledTrace& trace, const std::vector<std::string>& observed) {
  return std::ranges::any_of(trace.outcomes().transformed, [&](int root) {
    if (root < 0) return root == Roots::several && !observed.empty();
    return observed.empty() || std::ranges::count(observed, trace.provenance().sources()[root].name) > 0;
  });
}

Observation counted_observation(const LabelledTrace& trace, const Group& group, int index) {
  const Value& limit = trace.factor(group.shares[0].value)->arguments[0];
  const double value = group.origins.empty() ? trace.reach(limit.scalar()).value
                                             : trace.provenance().observation(group.origins).values[0];
  return {"censored", index, fmt::format("censored[{}]", index + 1), {value}, limit.kind() == Kind::integer};
}

}  // namespace

// Most programs need only the quick trace of rows. For the others, it shows which variables to follow.
Attribution::Attribution(const TaggedModel& tagged, const std::vector<std::string>& observed)
    : Attribution(!observed.empty(), tagged) {
  const Provenance& provenance = tagged.provenance;
  check_names(provenance, observed);
  if (std::ranges::any_of(provenance.sources(), &Provenance::Source::is_missing)) {
    follow(observed);
    return;
  }
  trace_ = std::make_unique<LabelledTrace>(tagged, observed, Detail::rows);
  std::vector<std::string> names = observed;
  for (const int source : is_named_ ? std::set<int>() : trace_->outcomes().variables)
    names.push_back(provenance.sources()[source].name);
  const bool is_transformed = has_transforms(*trace_, observed);
  try {
    sharing_ = share_out(*trace_, observed, is_named_);
  } catch (const UserError&) {
    if (names.empty() || !model().has_program()) throw;
    const std::exception_ptr first = std::current_exception();
    // No term says which variable a residual is about, and following the others would make it a prior.
    const auto has_residual = [&](const Graph::Term& term) { return trace_->reach(term.value).has_residual; };
    if (!is_named_ && (std::ranges::any_of(trace_->graph().terms(), has_residual) ||
                       trace_->outcomes().transformed.contains(Roots::several)))
      throw;
    try {
      follow(names);
    } catch (const Untraceable&) {
      if (is_named_) throw;
      std::rethrow_exception(first);
    } catch (const UserError&) {
      if (is_named_ || is_transformed) throw;
      std::rethrow_exception(first);
    }
    return;
  }
  describe();
  // A branch on an observation may add a term that does not read it, and so was given to the wrong owner.
  const auto has_several_terms = [](const Group& group) {
    return group.is_counted || group.shares.size() > 1;
  };
  const auto is_constant = [](const Share& share) { return share.value.is_known(); };
  const bool may_branch = (std::ranges::any_of(sharing_.groups, has_several_terms) ||
                           std::ranges::any_of(prior(), is_constant) || !sharing_.constants.empty()) &&
                          compares_observations();
  if (!is_transformed && !may_branch) return;
  try {
    follow(names);
  } catch (const UserError&) {
    // Unless the user named another, a variable of transformed data can be the observation itself.
    if (is_named_ && is_transformed) throw;
  }
}

Attribution Attribution::followed() const {
  Attribution result(is_named_, *tagged_);
  result.follow(observed_variables());
  return result;
}

// If this throws, the attribution is left unchanged.
void Attribution::follow(const std::vector<std::string>& observed) {
  auto trace = std::make_unique<LabelledTrace>(*tagged_, observed, Detail::numbers);
  sharing_ = share_out(*trace, observed, is_named_);
  trace_ = std::move(trace);
  describe();
}

void Attribution::describe() {
  observations_.clear();
  lines_.clear();
  std::set<Place> places;
  int counted = 0;
  for (const Group& group : sharing_.groups) {
    observations_.push_back(group.is_counted ? counted_observation(*trace_, group, counted++)
                                             : tagged_->provenance.observation(group.origins));
    for (const Share& share : group.shares) {
      if (share.statement != nullptr) places.insert(share.statement->place);
    }
  }
  for (const Place place : places) {
    SourceLine line = line_at(model().program(), place);
    if (lines_.empty() || lines_.back() != line) lines_.push_back(std::move(line));
  }
}

std::vector<std::string> Attribution::observed_variables() const {
  std::vector<std::string> names;
  for (const Group& group : sharing_.groups) {
    if (group.is_counted && !group.is_transformed) continue;
    for (const int origin : group.origins) {
      const std::string& name = tagged_->provenance.source_of(origin).name;
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

bool Attribution::compares_observations() const {
  if (trace_->follows_numbers() || !model().has_program()) return false;
  const Provenance& provenance = tagged_->provenance;
  const std::vector<std::string> names = observed_variables();
  const Tape& tape = trace_->tape();
  // Comparisons in transformed data are skipped, since they have already chosen their rows.
  for (int k = provenance.tape().size(); k < tape.size(); ++k) {
    const Tape::Entry entry = tape.entry(Tape::first_entry + k);
    const auto is_observed = [&](Real x) {
      return x.origin() >= 0 && x.origin() < Tape::first_entry &&
             std::ranges::count(names, provenance.source_of(x.origin()).name) > 0;
    };
    if (entry.primitive->gives_mask && std::ranges::any_of(entry.operands, is_observed)) return true;
  }
  return false;
}

void Attribution::require_observations() const {
  if (!observations_.empty()) return;
  throw UserError(model().has_program()
                      ? "the model has no observations: no observed data stands on the left of a distribution"
                      : "the model has no observations: its function never calls `observe`");
}

Graph Attribution::log_likelihoods(std::size_t first, std::size_t count, bool guarded) const {
  Graph graph(model().dimension());
  const Graph::Scope scope(graph);
  Copier copy = trace_->copier(guarded);
  for (const Group& group : std::span(sharing_.groups).subspan(first, count)) {
    const Real written = copy_total(copy, group.shares);
    graph.add_output(group.is_transformed ? written + Real::data(group.correction) : written);
  }
  return graph;
}

void Attribution::add_prior(Copier& copy) const {
  Graph& graph = *Graph::current();
  for (const std::span<const Share> shares : {jacobian(), prior()}) {
    for (const Share& share : shares) graph.add_term(copy_share(copy, share));
  }
  for (const Real holds : trace_->graph().requirements()) graph.add_requirement(copy(holds));
}

Graph Attribution::prior_density() const {
  Graph graph(model().dimension());
  const Graph::Scope scope(graph);
  Copier copy = trace_->copier(true);
  add_prior(copy);
  return graph;
}

Graph Attribution::fold_density(std::span<const int> keys) const {
  const int dimension = model().dimension();
  Graph graph(dimension + fold_constants);
  const Graph::Scope scope(graph);
  Copier copy = trace_->copier(true);
  add_prior(copy);
  const Real first = Graph::input(dimension), end = Graph::input(dimension + 1);
  for (std::size_t i = 0; i < sharing_.groups.size(); ++i) {
    const Real value = copy_total(copy, sharing_.groups[i].shares), key = Real::data(keys[i]);
    graph.add_term(select(key < first || key >= end, value, 0));
  }
  return graph;
}

Graph Attribution::density_parts() const {
  Graph graph(model().dimension());
  const Graph::Scope scope(graph);
  Copier copy = trace_->copier(true);
  Real holds = 1;
  for (const Real each : trace_->graph().requirements()) holds = holds && copy(each);
  std::vector<Real> likelihoods = {copy_total(copy, sharing_.constants)};
  for (const Group& group : sharing_.groups) likelihoods.push_back(copy_total(copy, group.shares));
  graph.add_output(select(holds, copy_total(copy, prior()), -HUGE_VAL));
  graph.add_output(sum(likelihoods));
  graph.add_output(copy_total(copy, jacobian()));
  return graph;
}

}  // namespace warpfrog::stan
