#include "models/stan/observed/roles.hpp"

#include <algorithm>
#include <unordered_set>

#include "models/graph/arrays.hpp"

namespace warpfrog::stan {

Role role_of(const LabelledTrace& trace, const Summand& part) {
  const Reach own = trace.reach(part.value);
  const bool has_data = (part.is_negative() ? own.density : own.owner()) != nobody;
  if (own.has_residual || has_data == own.has_prior) return Role::unknown;
  return has_data ? Role::likelihood : Role::prior;
}

Roles::Roles(const Model& model, int min_array_rows, int constants)
    : trace_(model, min_array_rows, constants) {
  std::unordered_set<std::uint64_t> prior_laws;
  for (std::size_t k = 0; k < trace_.graph().terms().size(); ++k) {
    const Graph::Term& term = trace_.graph().terms()[k];
    const LabelledTrace::TermSource source = trace_.source_of_term(k);
    const Reach whole = trace_.reach(term.value);
    for (const Summand& part : summands(trace_, {term.value})) {
      const Factor* factor = trace_.factor(part.value);
      const bool is_density = factor != nullptr && factor->form == Factor::Form::density;
      Role role = source.is_jacobian ? Role::jacobian : role_of(trace_, part);
      if (role == Role::unknown && !trace_.reach(part.value).has_residual) {
        // A normaliser or a weight goes with the distributions that it is written beside.
        if (factor != nullptr && part.is_negative() && prior_laws.contains(factor->law)) {
          role = Role::prior;
        } else if (!whole.has_residual && whole.has_prior != (whole.density != nobody)) {
          role = whole.has_prior ? Role::prior : Role::likelihood;
        }
      }
      if (role == Role::prior && is_density) prior_laws.insert(factor->law);
      terms_.push_back({{part.value, part.weight, term.condition, source.statement, term.site},
                        role,
                        role == Role::prior && is_density ? factor : nullptr});
    }
  }
}

std::vector<Factor> Roles::prior_rows() {
  Graph& graph = trace_.graph();
  const Graph::Scope scope(graph);
  std::vector<Factor> rows;
  for (const Term& term : terms_) {
    if (term.distribution == nullptr || !term.share.condition.is_known() || term.share.weight.value() != 1)
      continue;
    for (std::vector<Value>& arguments :
         split_rows(*term.distribution->density, term.distribution->arguments)) {
      for (Value& argument : arguments) {
        if (argument.is_known() || graph.min_array_rows() == Graph::no_arrays) continue;
        const std::vector<Real> settled = graph.arrays().settle(argument.elements());
        std::ranges::copy(settled, argument.mutable_elements().begin());
      }
      rows.push_back(*term.distribution);
      rows.back().arguments = std::move(arguments);
    }
  }
  return rows;
}

}  // namespace warpfrog::stan
