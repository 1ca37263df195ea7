// `real<lower=limit> y_censored; y_censored ~ normal(mu, sigma);` says the same about mu and sigma as the
// tail beyond the limit does. So that tail is the observation, and the imputed value is not scored.
#include <algorithm>
#include <cmath>

#include "models/stan/observed/sharing.hpp"

namespace warpfrog::stan {
namespace {

// Maps the node of each bounded parameter to its declared range, unless that depends on other parameters.
std::map<NodeId, Bounds> fixed_ranges(const LabelledTrace& trace) {
  std::map<NodeId, Bounds> ranges;
  for (const ParameterPart& part : trace.parameters()) {
    for (int i = 0; part.value.kind() != Kind::integer && i < part.value.size(); ++i) {
      const Bounds range = declared_bounds(part.constraint, i);
      const bool varies =
          trace.reach(range.lower.value_or(0)).varies || trace.reach(range.upper.value_or(0)).varies;
      if ((range.lower || range.upper) && !varies && !part.value[i].is_known())
        ranges[part.value[i].id()] = range;
    }
  }
  return ranges;
}

// The nodes that the density reads, apart from the outcomes of `candidates`.
std::vector<bool> find_used(const LabelledTrace& trace, const Sharing& sharing,
                            const std::set<NodeId>& candidates) {
  std::vector<bool> used(trace.graph().size());
  const auto mark = [&](std::span<const Real> numbers) {
    for (const Real x : numbers) {
      if (!x.is_known()) used[x.id()] = true;
    }
  };
  for (const Share& share : sharing.prior) mark({{share.value, share.condition}});
  for (const Group& group : sharing.groups) {
    for (const Share& share : group.shares) mark({{share.value, share.condition}});
  }
  for (NodeId id = trace.graph().size() - 1; id >= 0; --id) {
    if (!used[id]) continue;
    if (!candidates.contains(id)) {
      mark(trace.graph().operands(id));
      continue;
    }
    for (const Value& argument : std::span(trace.factor(Real::node(id))->arguments).subspan(1))
      mark(argument.elements());
  }
  return used;
}

}  // namespace

Likeness::Likeness(const LabelledTrace& trace) : trace_(trace) {
  for (const Factor& row : trace.factors()) {
    if (row.form != Factor::Form::density || trace.origins_read(row.arguments[0]).empty()) continue;
    laws_.insert(row.law);
    families_.insert(row.density->family);
  }
}

bool Likeness::are_like(const Factor& row) const {
  const auto has_predictors = [&](const Value& argument) {
    const Reach own = trace_.reaches().of(argument);
    return own.varies && own.reads_data;
  };
  return laws_.contains(row.law) ||
         (families_.contains(row.density->family) &&
          std::ranges::any_of(std::span(row.arguments).subspan(1), has_predictors));
}

void add_imputed_censoring(LabelledTrace& trace, Sharing& sharing) {
  const std::map<NodeId, Bounds> ranges = fixed_ranges(trace);
  if (ranges.empty()) return;
  const Likeness observations(trace);
  std::set<NodeId> candidates;
  for (const Share& share : sharing.prior) {
    const Factor* row = trace.factor(share.value);
    if (row != nullptr && row->form == Factor::Form::density && !row->bounds.lower && !row->bounds.upper &&
        row->arguments[0].is_scalar() && ranges.contains(row->arguments[0].scalar().id()) &&
        share.condition.is_known() && share.weight.value() == 1 && observations.are_like(*row)) {
      candidates.insert(share.value.id());
    }
  }
  if (candidates.empty()) return;
  const std::vector<bool> used = find_used(trace, sharing, candidates);
  std::set<std::uint64_t> truncated;
  for (const Share& share : sharing.prior) {
    const Factor* tail = trace.factor(share.value);
    if (tail != nullptr && tail->is_tail()) truncated.insert(tail->law);
  }
  for (Share share : std::vector(sharing.prior)) {
    if (!candidates.contains(share.value.id())) continue;
    const Factor row = *trace.factor(share.value);
    const NodeId imputed = row.arguments[0].scalar().id();
    const std::optional<Real> tail =
        used[imputed] || truncated.contains(row.law) ? std::nullopt : trace.add_tail(row, ranges.at(imputed));
    // A bound at the end of the support only says that the value is missing.
    if (!tail || !trace.reach(*tail).varies) continue;
    share.value = *tail;
    sharing.groups.push_back({{}, {share}, true});
    share.weight = -1;
    sharing.prior.push_back(share);
  }
}

}  // namespace warpfrog::stan
