// Finds the parameters that the prior says something about.
#include <fmt/core.h>

#include <algorithm>

#include "models/stan/observed/prior.hpp"
#include "models/stan/observed/roles.hpp"

namespace warpfrog::stan {
namespace {

bool is_compact(const Constraint& constraint, int element) {
  using Form = Constraint::Form;
  constexpr Form compact[] = {Form::simplex,
                              Form::unit_vector,
                              Form::row_stochastic_matrix,
                              Form::column_stochastic_matrix,
                              Form::cholesky_factor_corr,
                              Form::corr_matrix};
  const Bounds bounds = declared_bounds(constraint, element);
  return (bounds.lower && bounds.upper) || std::ranges::count(compact, constraint.form) > 0;
}

// Flags the nodes that these terms are about: the left sides of their distributions, and all that the other
// terms read. Without `passes_parameters`, the search stops at parameters, and so skips their constraints.
std::vector<bool> find_governed(const LabelledTrace& trace, std::span<const Share> terms,
                                bool passes_parameters = true) {
  std::vector<bool> governed(trace.graph().size()), is_parameter(governed.size());
  const auto mark = [](std::span<const Real> numbers, std::vector<bool>& flags) {
    for (const Real x : numbers) {
      if (!x.is_known()) flags[x.id()] = true;
    }
  };
  for (const Share& share : terms) mark({{share.value, share.condition}}, governed);
  for (const ParameterPart& part : trace.parameters()) {
    if (!passes_parameters) mark(part.value.elements(), is_parameter);
  }
  for (NodeId id = trace.graph().size() - 1; id >= 0; --id) {
    if (!governed[id] || is_parameter[id]) continue;
    const Factor* factor = trace.factor(Real::node(id));
    if (factor == nullptr || factor->form != Factor::Form::density || factor->arguments[0].is_known()) {
      mark(trace.graph().operands(id), governed);
    } else if (const std::optional<Real> row = factor->arguments[0].row()) {
      mark({&*row, 1}, governed);
    } else {
      mark(factor->arguments[0].elements(), governed);
    }
  }
  return governed;
}

bool is_proper(const ParameterPart& part, const std::vector<bool>& governed) {
  for (int i = 0; i < std::ssize(part.free); ++i) {
    if (!governed[part.free[i].id()] && !is_compact(part.constraint, i)) return false;
  }
  return true;
}

}  // namespace

void require_proper_prior(const Attribution& attribution) {
  const std::vector<bool> governed = find_governed(attribution.trace(), attribution.prior());
  for (const ParameterPart& part : attribution.trace().parameters()) {
    if (is_proper(part, governed)) continue;
    throw UserError(fmt::format(
        "the prior is improper: {}'{}' has no distribution and no finite range, so it cannot be drawn. "
        "Give it a prior, or bounds on both sides",
        std::ranges::any_of(part.free, [&](Real x) { return governed[x.id()]; }) ? "part of " : "",
        part.name));
  }
}

std::vector<ParameterPrior> describe_priors(const Model& model) try {
  const Roles roles(model);
  const LabelledTrace& trace = roles.trace();
  std::vector<Share> priors, centred;
  for (const Roles::Term& term : roles.terms()) {
    if (term.role == Role::prior || term.role == Role::unknown) priors.push_back(term.share);
    // The scale, covariance or concentration is a family's last argument.
    if (term.distribution != nullptr && term.distribution->arguments.size() > 1 &&
        trace.reaches().of(term.distribution->arguments.back()).varies) {
      centred.push_back(term.share);
    }
  }
  const std::vector<bool> governed = find_governed(trace, priors),
                          scaled = find_governed(trace, centred, false);
  std::vector<ParameterPrior> result;
  for (const ParameterPart& part : trace.parameters()) {
    // An array of tuples has a part for each entry.
    auto entry = std::ranges::find(result, part.name, &ParameterPrior::name);
    if (entry == result.end()) entry = result.insert(entry, {part.name, true, false});
    entry->is_proper &= is_proper(part, governed);
    entry->is_centred |=
        !part.constraint.multiplier &&
        std::ranges::any_of(part.value.elements(), [&](Real x) { return !x.is_known() && scaled[x.id()]; });
  }
  return result;
} catch (const UserError&) {
  return {};
}

}  // namespace warpfrog::stan
