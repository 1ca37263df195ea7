#include "models/stan/observed/forwards.hpp"

#include <algorithm>

#include "models/stan/checked.hpp"
#include "models/stan/observed/data_flow.hpp"

namespace warpfrog::stan {
namespace {

// For a trace of rows: whether an observed number enters the parameters of a distribution.
bool reuses_observations(const Attribution& attribution) {
  const LabelledTrace& trace = attribution.trace();
  const std::vector<std::string> names = attribution.observed_variables();
  Roots roots(trace.provenance(), trace.tape());
  std::vector<bool> reads(trace.graph().size());
  const auto is_read = [&](Real x) -> bool {
    if (!x.is_known()) return reads[x.id()];
    const Roots::Root root = roots.of(x);
    return root.source >= 0 && root.reads < trace.provenance().sources()[root.source].size &&
           std::ranges::count(names, trace.provenance().sources()[root.source].name) > 0;
  };
  for (NodeId id = 0; id < trace.graph().size(); ++id)
    reads[id] = std::ranges::any_of(trace.graph().operands(id), is_read);
  return std::ranges::any_of(trace.factors(), [&](const Factor& row) {
    return std::ranges::any_of(std::span(row.arguments).subspan(1), [&](const Value& argument) {
      return std::ranges::any_of(argument.elements(), is_read);
    });
  });
}

}  // namespace

void require_forward_series(const Attribution& attribution) {
  const LabelledTrace& trace = attribution.trace();
  const auto refuse = [&](const Statement* statement, const std::string& cause) {
    trace.refuse(statement, "cannot simulate the data forwards: " + cause);
  };
  if (trace.follows_numbers() ? trace.provenance().tape().is_full() : reuses_observations(attribution)) {
    refuse(attribution.group(0).shares[0].statement,
           "observations may enter each other's distributions in a way that cannot be followed");
  }
  if (const Statement* branch = find_branch_on_lag(attribution.model().program().checked().tree,
                                                   attribution.observed_variables())) {
    refuse(branch, "transformed data branches on an earlier outcome. Move the branch to the model block");
  }
  const Likeness observations(trace);
  for (const Share& share : attribution.prior()) {
    const Factor* row = trace.factor(share.value);
    if (row != nullptr && row->form == Factor::Form::density && trace.reach(share.value).reads > 0 &&
        observations.are_like(*row))
      refuse(share.statement, "some of its values are imputed as parameters, which depend on observed ones");
  }
}

}  // namespace warpfrog::stan
